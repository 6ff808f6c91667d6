/* Finds and reads the rows of a distant column. Those in this daemon's fragments cross no network. */
#ifndef SHORE_P2P_DISTANT_ROWS_H
#define SHORE_P2P_DISTANT_ROWS_H

#include "distant.h"

/* The source's `read`, and the spread's `locate` and `choose`. */
shore_status distant_read(const shore_source *source, const shore_range *region, shore_cells *cells);
shore_status distant_locate(const shore_spread *spread, uint64_t row, shore_chunk *chunk);
shore_status distant_choose(const shore_spread *spread, const shore_row_set **chosen);

/* Queries a run of the column, in the cluster. Takes over the options. The caller releases the report. */
shore_status distant_query(const struct distant *distant, shore_run run, json_t *options, json_t **report);

#endif
