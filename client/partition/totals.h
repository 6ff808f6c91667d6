/* Adds up what the fragments of an object answer to a query. Each returns nonzero if memory ran out. */
#ifndef SHORE_CLIENT_PARTITION_TOTALS_H
#define SHORE_CLIENT_PARTITION_TOTALS_H

#include "spread.h"

/* What a column stores, and how. `column` may be NULL. */
int totals_add_storage(json_t *column, json_t *part);

/* The keys `count`, `bytes_read` and `statistics`, as far as the part has them. */
int totals_add_selection(json_t *sum, json_t *part);

#endif
