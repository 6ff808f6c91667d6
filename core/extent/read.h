/* Reads cells from a view. */
#ifndef SHORE_CORE_EXTENT_READ_H
#define SHORE_CORE_EXTENT_READ_H

#include "../store.h"

/* As shore_core's `read`. */
shore_status read_cells(const shore_core *core, const shore_view *view, shore_run run, const shore_range *box,
                        const shore_element *fill, shore_cells *cells, uint64_t *bytes_read);

/* The same for a region, whose rows may have a step. */
shore_status read_region(const struct store *store, const shore_view *view, const shore_range *region,
                         const shore_element *fill, shore_cells *cells, uint64_t *bytes_read);

/* Fails as that would for gaps. Unless `chosen` is NULL, only its rows count. */
shore_status read_require_written(const shore_view *view, const shore_range *region, const shore_row_set *chosen);

/* Describes a region as a get's result, and leaves the buffer as it is. Strings and bytes get the size 0. */
shore_status read_describe(const shore_layout *layout, const shore_range *region, shore_cells *cells);

#endif
