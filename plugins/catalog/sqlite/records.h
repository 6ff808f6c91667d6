/* What a store keeps as a node of a cluster, and the rules that then hold for its top-level objects. */
#ifndef SHORE_SQLITE_RECORDS_H
#define SHORE_SQLITE_RECORDS_H

#include "transaction.h"

/* Before an object gets this parent: fails if that needs a grant of the peers, which only the daemon can have. */
void records_guard_parent(struct transaction *transaction, int64_t parent);

/* Before an object's rows are used: fails if it is partitioned, since only the daemon sees to its fragments. */
void records_guard_partitioned(struct transaction *transaction, int64_t id);

/* Before an object or a column loses its name. */
void records_note_departure(struct transaction *transaction, int64_t id, bool deleted);

#endif
