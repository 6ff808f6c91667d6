/* Adds to the reply to a query where the rows of a partitioned object lie, and which are written. */
#ifndef SHORE_CLIENT_PARTITION_COVERAGE_H
#define SHORE_CLIENT_PARTITION_COVERAGE_H

#include "spread.h"

/* The key `chunks`. */
shore_status coverage_add_chunks(const struct spread *spread, shore_run run);

/* The key `boxes`, or else `ranges`. */
shore_status coverage_add_written(const struct spread *spread, shore_run run, bool boxes);

#endif
