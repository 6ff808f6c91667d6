/* Sends errands to the daemons of a partitioned object's fragments. */
#ifndef SHORE_P2P_ERRANDS_H
#define SHORE_P2P_ERRANDS_H

#include "distant.h"

/* The spread's `send` and `find_daemon`. */
shore_status errands_send(const shore_spread *spread, shore_errand *errands, size_t count);
shore_status errands_find_daemon(const shore_spread *spread, uint32_t fragment, shore_identity *daemon);

#endif
