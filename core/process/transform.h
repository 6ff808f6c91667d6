/* Nests the steps that transform cells. */
#ifndef SHORE_CORE_PROCESS_TRANSFORM_H
#define SHORE_CORE_PROCESS_TRANSFORM_H

#include <shore/builtin/services.h>

/* As shore_core's `transform`. */
shore_status transform_source(shore_task *task, json_t *steps, const shore_source **source);

/* The same for the steps of an operand, which may have operands in turn, but only so deep. */
shore_status transform_operand(shore_task *task, json_t *steps, const shore_source **source);

/* For an operand that reads its step's input again. Fails if the outermost list of steps has too many. */
shore_status transform_count_rereading(void);

#endif
