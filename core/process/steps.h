/* Checks lists of steps, and picks those that are for a column. */
#ifndef SHORE_CORE_PROCESS_STEPS_H
#define SHORE_CORE_PROCESS_STEPS_H

#include "processors.h"

/* The name of the processor for a step that has been checked, and is not `off`. */
const char *step_processor(json_t *step);

/* Checks all that does not depend on the cells. */
shore_status steps_check(struct processors *processors, json_t *given);

/* As shore_core's `sort_steps` and `inherit_steps`. */
shore_status steps_sort(struct processors *processors, json_t *given, const char *column, unsigned manner,
                        const shore_steps *steps);
shore_status steps_inherit(struct processors *processors, const shore_view *view, json_t *storing);

#endif
