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

/* Writes the task's view anew into task->writing, unless the copy can share its extents. `chosen` may be NULL. */
shore_status copy_column(shore_task *task, const shore_row_set *chosen, bool of_object);

/* copy_object.c: makes the copy in a draft, which becomes the task's source until copy_object_end. */
shore_status copy_object(shore_task *task);
void copy_object_end(shore_task *task);

#endif
