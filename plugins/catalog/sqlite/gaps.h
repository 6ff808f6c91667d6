/* Tells written rows from gaps, and puts cells into the gaps alone. */
#ifndef SHORE_SQLITE_GAPS_H
#define SHORE_SQLITE_GAPS_H

#include "names.h"

/* In order, and apart from each other. They last as long as the transaction. */
struct runs {
    shore_run *all;
    size_t count;
};

/* The rows of the run in which any element is written. The column may be a borrower. */
struct runs gaps_written(struct transaction *transaction, const struct column *column, shore_run run);

/* As growth_add for whole cells, but passes over the rows in which any element is written. */
void gaps_fill(struct transaction *transaction, struct column *column, const shore_written *written, uint64_t shift);

#endif
