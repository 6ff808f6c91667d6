/* Writes a task's cells to the first backend that takes them. */
#ifndef SHORE_STORAGE_CANDIDATES_H
#define SHORE_STORAGE_CANDIDATES_H

#include <shore/builtin/services.h>

/* Writes all the cells into task->writing. */
typedef shore_status cell_writer(void *context);

/* Without candidates from a placer, there is one: the task's backend, else the column's, else the default.
 * The writing for each is like `model`. */
shore_status candidates_write(shore_task *task, const shore_writing *model, cell_writer *write, void *context);

#endif
