/* The chunk map of an object that is partitioned by a key. A row gets its place with its key, and keeps it. */
#ifndef SHORE_CLIENT_PARTITION_PLACES_H
#define SHORE_CLIENT_PARTITION_PLACES_H

#include "chunks.h"

/* As chunks_find. */
shore_status places_read(const struct spread *spread, uint64_t row, const shore_run *runs, size_t count,
                         struct chunks *chunks);

/* The same for a put of the key column, whose rows get their places if they have none. */
shore_status places_assign(const struct spread *spread, uint64_t row, const shore_run *runs, size_t count,
                           struct chunks *chunks);

#endif
