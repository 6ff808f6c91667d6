/* Keeps what steps have made as an object: the column, and the coordinates, bounds and grid mapping that it names. */
#ifndef SHORE_STORAGE_RESULT_H
#define SHORE_STORAGE_RESULT_H

#include <shore/builtin/services.h>

/* The column's name there, which no coordinate has. */
#define RESULT_COLUMN "shore:result"

/* New `labels` for a shore_transfer. NULL if memory ran out. */
json_t *result_labels(const shore_source *result);

/* `result` is from copy_column, and `to` is the column RESULT_COLUMN of a new object in a draft. */
shore_status result_keep(shore_task *task, const shore_source *result, const shore_name *to);

#endif
