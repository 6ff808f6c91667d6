/* Lists the chunks of a task's rows, and shares them out among their fragments. */
#ifndef SHORE_CLIENT_PARTITION_CHUNKS_H
#define SHORE_CLIENT_PARTITION_CHUNKS_H

#include "spread.h"

/* Rows that follow each other in the object, in one fragment, and in a task's cells. */
struct chunk {
    shore_run run;
    uint64_t local;    /* the first row's number in the fragment */
    uint64_t index;    /* and in the cells */
    uint32_t fragment; /* OWNER for rows that have no key yet, which keep their numbers */
};

#define AUTO_CHUNKS __attribute__((cleanup(chunks_clear))) struct chunks

/* Starts zeroed. */
struct chunks {
    struct chunk *all; /* in the order of the cells */
    size_t count;
    size_t capacity;
    uint64_t rows;
};

void chunks_clear(struct chunks *chunks);

/* Adds rows that come next in the cells. */
shore_status chunks_add(struct chunks *chunks, shore_run run, uint32_t fragment, uint64_t local);

/* Fails if a list cannot hold so many. */
shore_status chunks_check_count(uint64_t count);

/* A fragment's chunks, in the order of the cells. */
struct share {
    uint32_t fragment;
    const struct chunk **chunks;
    size_t count;
};

typedef shore_status share_step(void *context, const struct share *share);

/* Runs a step for each fragment that has any of the chunks, several at once. */
shore_status chunks_share_out(const struct spread *spread, const struct chunks *chunks, share_step *step,
                              void *context);

/* How many of a share's chunks, from `first` on, make one task: a large one alone, or small ones in so many runs. */
size_t share_group(const struct share *share, size_t first, uint64_t row_size, size_t most_runs, uint64_t *rows);

#endif
