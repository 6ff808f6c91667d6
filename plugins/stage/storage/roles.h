/* What the storage stage does for each operation, by the file that has it. */
#ifndef SHORE_STORAGE_ROLES_H
#define SHORE_STORAGE_ROLES_H

#include <shore/stage.h>

/* put.c */
shore_status storage_put(void *instance, shore_task *task);

/* get.c */
shore_status storage_get(void *instance, shore_task *task);

/* The rows and the box that the task asks of its view, at its level. `box` is room for the latter. */
shore_excerpt storage_excerpt(const shore_task *task, shore_range *box);

/* copy.c */
shore_status storage_copy(void *instance, shore_task *task);

/* Writes the task's view anew into task->writing, unless the copy can share its extents. `chosen` may be NULL. *result
 * is what the transforming steps made, or NULL if none of them suited. */
shore_status copy_column(shore_task *task, const shore_row_set *chosen, shore_steps *steps,
                         const shore_source **result);

/* Commits what copy_column has made to a column of a draft. `labels` may be NULL. */
shore_status copy_commit(shore_task *task, const shore_name *to, json_t *labels);

/* copy_result.c: the copy of a column whose transforming steps make a new one. */
shore_status copy_result(shore_task *task, const shore_row_set *chosen, shore_steps *steps);

/* copy_object.c: `transforming` has those of the task's steps that are. */
shore_status copy_object(shore_task *task, json_t *transforming);

#endif
