/* Reads a region of a source of any size, in parts, on all cores. */
#ifndef SHORE_CORE_SOURCE_FETCH_H
#define SHORE_CORE_SOURCE_FETCH_H

#include "../store.h"

/* `cells` comes as for a get, and is as that leaves it. */
shore_status fetch_region(const struct store *store, const shore_source *source, const shore_range *region,
                          shore_cells *cells);

#endif
