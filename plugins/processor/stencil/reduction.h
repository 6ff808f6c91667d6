/* The source that a reduction makes: one row of totals. */
#ifndef SHORE_STENCIL_REDUCTION_H
#define SHORE_STENCIL_REDUCTION_H

#include "application.h"

shore_status reduction_open(shore_task *task, json_t *step, struct application *application, shore_source **output);

#endif
