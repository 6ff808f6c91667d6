/* The chunks of a get that takes only some rows of its run, by `where` or by `level`. */
#ifndef SHORE_CLIENT_PARTITION_SELECTION_H
#define SHORE_CLIENT_PARTITION_SELECTION_H

#include "chunks.h"

/* The owner has checked it. */
static inline uint32_t selection_level(const struct spread *spread)
{
    return (uint32_t)count_of(spread->job->dictionary, "level");
}

/* With a level, a chunk's `local` and `rows` count only the rows that are at it. Adds to the reply's `bytes_read`. */
shore_status selection_find(const struct spread *spread, shore_run run, struct chunks *chunks);

#endif
