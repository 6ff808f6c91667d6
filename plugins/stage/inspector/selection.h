/* Adds to a query's answer the rows that meet its `where`, and a column's statistics. */
#ifndef SHORE_INSPECTOR_SELECTION_H
#define SHORE_INSPECTOR_SELECTION_H

#include <shore/builtin/services.h>

/* For shore_while_pinned. The reply has the `rows` of the column or the object. */
shore_status selection_describe(shore_task *task, void *unused);

#endif
