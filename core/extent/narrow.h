/* Goes through a view in order of row, and shows a few of its rows at a time as a view of their own. */
#ifndef SHORE_CORE_EXTENT_NARROW_H
#define SHORE_CORE_EXTENT_NARROW_H

#include <shore/builtin/services.h>

/* Visits the run in windows, in each of which about `most` placements start. */
shore_status narrow_each_window(const shore_view *view, shore_run run, size_t most, shore_view_visitor *visit,
                                void *context);

#endif
