/* The chunk map: which fragment has which rows. They are dealt in turn, or else get their places by a key. */
#ifndef SHORE_CLIENT_PARTITION_PLACES_H
#define SHORE_CLIENT_PARTITION_PLACES_H

#include "chunks.h"

/* Adds the chunks of the runs, which count from `row`. */
shore_status places_find(const struct spread *spread, uint64_t row, const shore_run *runs, size_t count,
                         struct chunks *chunks);

/* The same for a put of the key column, whose rows get their places if they have none, and keep them. */
shore_status places_assign(const struct spread *spread, uint64_t row, const shore_run *runs, size_t count,
                           struct chunks *chunks);

#endif
