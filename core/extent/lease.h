/* The leases that a store writes its extents under, one for each backend.
 *
 * Nobody else touches the files of a lease while it lasts. So that a process which writes for months does not keep all
 * its files that way, it takes a new lease now and then, and the old one ends with its last user.
 */
#ifndef SHORE_CORE_EXTENT_LEASE_H
#define SHORE_CORE_EXTENT_LEASE_H

#include "../store.h"

struct shore_lease {
    struct backend *backend;
    uint64_t writer;
    size_t users;
    uint64_t load;
    bool tidy;
};

shore_status lease_acquire(struct store *store, struct backend *backend, struct shore_lease **lease);

/* `tidy` says that all that the user wrote was committed. */
void lease_release(struct store *store, struct shore_lease *lease, uint64_t bytes_written, bool tidy);

/* Makes the next writer to each backend take a new lease. */
void lease_retire(struct store *store);

#endif
