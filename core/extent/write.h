/* Writes cells to a backend as checksummed extents, which are garbage until the catalogue commits them. */
#ifndef SHORE_CORE_EXTENT_WRITE_H
#define SHORE_CORE_EXTENT_WRITE_H

#include "../store.h"

/* As shore_core's `write` and `end_writing`. */
shore_status write_cells(const shore_core *core, shore_writing *writing, const shore_cells *cells,
                         const shore_range *box, const shore_run *runs, size_t count);
void write_end(const shore_core *core, shore_writing *writing, shore_status outcome);

/* Writes cells that are only the rows `given` among those of the runs. */
shore_status write_part(const shore_core *core, shore_writing *writing, const shore_cells *cells,
                        const shore_range *box, const shore_run *runs, shore_run given);

uint64_t write_count_rows(const shore_run *runs, size_t count);

/* The shape of the tiles of which the writing's extents are made, or NULL. Its recipe has been prepared. */
const uint64_t *write_tile(const shore_writing *writing);

/* Makes the writing's backend ready, and gives the writing a lease on it unless it has one. */
shore_status write_begin(struct store *store, shore_writing *writing, struct backend **backend);

/* Notes in the writing that its backend has refused, if the status says so. Returns the status. */
shore_status write_blame(shore_writing *writing, shore_status status);

/* An extent's bytes as a backend is given them. */
shore_payload write_payload(const shore_extent *extent, shore_datatype datatype, const void *data);

#endif
