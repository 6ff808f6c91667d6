/* The record of buffered puts that failed after they had been acknowledged. */
#ifndef SHORE_CLIENT_LOSSES_H
#define SHORE_CLIENT_LOSSES_H

#include "batch.h"
#include "core/error.h"

/* Starts zeroed. */
struct losses {
    struct failure failure; /* the first cause */
    uint64_t rows;
    char list[512]; /* as many of the rows as fit */
    bool truncated;
};

/* Records that the batch failed with this thread's error. */
void losses_add(struct losses *losses, const struct batch *batch, shore_status status);

/* SHORE_OK if nothing was lost. */
shore_status losses_raise(const struct losses *losses);

#endif
