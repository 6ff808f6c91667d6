/* Reads cells from a view. */
#ifndef SHORE_CORE_EXTENT_READ_H
#define SHORE_CORE_EXTENT_READ_H

#include <shore/stage.h>

/* As shore_core's `read`. */
shore_status read_cells(const shore_core *core, const shore_view *view, shore_run run, const shore_range *box,
                        const shore_element *fill, shore_cells *cells, uint64_t *bytes_read);

/* Describes the result of reading the view's run, or fails as that would for gaps. Strings and bytes get the size 0. */
shore_status read_description(const shore_view *view, const shore_range *box, const shore_element *fill,
                              shore_cells *cells);

#endif
