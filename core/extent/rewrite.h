/* Reads cells and writes them again as new extents, a bounded part at a time. */
#ifndef SHORE_CORE_EXTENT_REWRITE_H
#define SHORE_CORE_EXTENT_REWRITE_H

#include <shore/stage.h>

/* As shore_core's `rewrite`. */
shore_status rewrite_cells(const shore_core *core, shore_writing *writing, const shore_view *view, shore_run run,
                           const shore_range *box, uint64_t to_row, const shore_range *to_box);

#endif
