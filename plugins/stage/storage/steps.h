/* Gathers the steps of a task, and nests those that transform cells. */
#ifndef SHORE_STORAGE_STEPS_H
#define SHORE_STORAGE_STEPS_H

#include <shore/builtin/services.h>

/* Starts zeroed. Its lists are NULL while it has no steps. */
#define AUTO_STEPS __attribute__((cleanup(steps_clear))) shore_steps

void steps_clear(shore_steps *steps);

/* Each adds, in the order in which cells pass them, the steps of the call, of the column and of the workflow. */
shore_status steps_of_put(shore_task *task, shore_steps *steps);
shore_status steps_of_get(shore_task *task, shore_steps *steps);

/* Adds those of the call alone. Those of an object's copy are passed over where they do not suit. */
shore_status steps_of_copy(shore_task *task, bool of_object, shore_steps *steps);

/* Adds what keeps the cells of the task's view stored as they are. */
shore_status steps_add_inherited(shore_task *task, shore_steps *steps);

/* Replaces the cells of a put by what the steps make of them, which must keep their datatype and their places. */
shore_status steps_transform_in_place(shore_task *task, const shore_steps *steps, const shore_source **source);

/* Checks the options `on_put` and `on_get` against the cells of the column that is to record them. */
shore_status steps_check_recorded(shore_task *task, const char *column, const shore_layout *layout);

#endif
