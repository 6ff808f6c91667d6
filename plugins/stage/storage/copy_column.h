/* Writes the cells of a column's copy, if that cannot share the source's. */
#ifndef SHORE_STORAGE_COPY_COLUMN_H
#define SHORE_STORAGE_COPY_COLUMN_H

#include <shore/builtin/services.h>

/* Writes the task's view anew into task->writing, unless the copy can share its extents. `chosen` may be NULL. *result
 * is what the transforming steps made, or NULL if none of them suited. */
shore_status copy_column(shore_task *task, const shore_row_set *chosen, shore_steps *steps,
                         const shore_source **result);

/* Commits what copy_column has made to a column of a draft. `labels` may be NULL. */
shore_status copy_column_commit(shore_task *task, const shore_name *to, json_t *labels);

#endif
