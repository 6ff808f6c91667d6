/* Writes cells to a backend as checksummed extents, which are garbage until the catalogue commits them. */
#ifndef SHORE_CORE_EXTENT_WRITE_H
#define SHORE_CORE_EXTENT_WRITE_H

#include <shore/stage.h>

/* As shore_core's `write` and `end_writing`. */
shore_status write_cells(const shore_core *core, shore_writing *writing, const shore_cells *cells,
                         const shore_range *box, const shore_run *runs, size_t count);
void write_end(const shore_core *core, shore_writing *writing, shore_status outcome);

#endif
