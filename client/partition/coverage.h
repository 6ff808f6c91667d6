/* Adds to the reply to a query where the rows of a partitioned object lie, and what their fragments know of them. */
#ifndef SHORE_CLIENT_PARTITION_COVERAGE_H
#define SHORE_CLIENT_PARTITION_COVERAGE_H

#include "spread.h"

/* The key `chunks`. */
shore_status coverage_add_chunks(const struct spread *spread, shore_run run);

/* Puts a query, which it takes over, to each fragment about its rows of the run, and adds up the replies in `answer`.
 * Unless `list` is NULL, that key gets their entries, which start with a row and a count, in the object's numbers. */
shore_status coverage_ask(const struct spread *spread, shore_run run, json_t *query, const char *list, json_t *answer);

#endif
