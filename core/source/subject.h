/* The cells with which the steps of a get or a copy begin. */
#ifndef SHORE_CORE_SOURCE_SUBJECT_H
#define SHORE_CORE_SOURCE_SUBJECT_H

#include <shore/builtin/services.h>

/* As shore_core's `open_subject`. */
shore_status subject_open(shore_task *task, const shore_excerpt *excerpt, const shore_source **source);

#endif
