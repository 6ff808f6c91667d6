/* Nests the steps that transform cells. */
#ifndef SHORE_CORE_PROCESS_TRANSFORM_H
#define SHORE_CORE_PROCESS_TRANSFORM_H

#include <shore/stage.h>

/* As shore_core's `transform`. */
shore_status transform_source(shore_task *task, json_t *steps, const shore_source **source);

#endif
