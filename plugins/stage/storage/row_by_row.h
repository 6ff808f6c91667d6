/* A result that has the rows of a partitioned object, and becomes a column of it: each fragment makes and keeps its own
 * rows, and the owner the labels. The option `spread` then has the column's name as `to` and, at a fragment, its number
 * as `rows_of`. */
#ifndef SHORE_STORAGE_ROW_BY_ROW_H
#define SHORE_STORAGE_ROW_BY_ROW_H

#include <shore/builtin/services.h>

/* Where the rows of a source go, in turn. */
struct own_rows {
    shore_run *runs;
    size_t count;
    uint64_t length; /* of the column here */
};

/* NULL unless the task is such a copy. */
const char *row_by_row_target(const shore_task *task);

/* Whether the result has the rows of the steps' subject, and needs no coordinates but those. */
bool row_by_row_suits(const shore_source *subject, const shore_source *result);

/* Leaves of the result the rows that lie in the task's fragment. The owner keeps none. */
shore_status row_by_row_narrow(shore_task *task, const shore_source **result, struct own_rows *own);

#endif
