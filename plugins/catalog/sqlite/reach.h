/* The backends that an instance can reach. Its statements ask with the SQL function reachable(backend). */
#ifndef SHORE_SQLITE_REACH_H
#define SHORE_SQLITE_REACH_H

#include "transaction.h"

/* Fails if a column, or an object with all below it, has cells that are neither synced nor within reach. */
void reach_require_synced(struct transaction *transaction, int64_t id);

/* Fails if it has cells on a volatile backend. */
void reach_refuse_volatile(struct transaction *transaction, int64_t id);

#endif
