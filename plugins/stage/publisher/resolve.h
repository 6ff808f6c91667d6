/* Turns a column's placements, which shadow each other, into mappings that do not. */
#ifndef SHORE_PUBLISHER_RESOLVE_H
#define SHORE_PUBLISHER_RESOLVE_H

#include <shore/builtin/services.h>

/* Sets the column's mappings, in the task's arena. *complete says that they leave no gap. */
shore_status resolve_mappings(shore_task *task, const shore_view *view, shore_mapped_column *column, bool *complete);

#endif
