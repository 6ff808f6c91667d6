/* A whole column, here or anywhere in the cluster, as a labelled source. */
#ifndef SHORE_CORE_SOURCE_COLUMN_H
#define SHORE_CORE_SOURCE_COLUMN_H

#include <shore/builtin/services.h>

/* `request` has the options that a get of it would have, and may be NULL. The column's steps for gets are not run.
 * `on_get`, unless it is NULL, is set to them, or to NULL. */
shore_status column_open(shore_task *task, const shore_name *name, json_t *request, const shore_source **source,
                         json_t **on_get);

/* The labels of a column that is here, whose cells the caller has opened. */
shore_status column_read_labels(shore_task *task, const shore_name *name, const shore_column *column,
                                shore_labels *labels);

#endif
