/* Writes a task's cells to the first backend that takes them. */
#ifndef SHORE_STORAGE_CANDIDATES_H
#define SHORE_STORAGE_CANDIDATES_H

#include <shore/stage.h>

/* Writes all the cells into task->writing. */
typedef shore_status cell_writer(shore_task *task);

/* Without candidates from a placer, there is one: the task's backend, else the column's, else the default. */
shore_status candidates_write(shore_task *task, cell_writer *write);

#endif
