/* The leases that a store writes its extents under. */
#include "lease.h"

#include <sys/param.h>

#include "../thread.h"

#define FULL_LOAD SHORE_MIB(1024)
#define LEAST_LOAD SHORE_KIB(4)

shore_status lease_acquire(struct store *store, struct backend *backend, struct shore_lease **lease)
{
    SHORE_LOCKED(&store->lease_mutex);

    if (!backend->lease) {
        struct shore_lease *fresh = malloc(sizeof *fresh);
        if (!fresh)
            return fail_memory();

        /* The store is a user until it retires the lease. */
        *fresh = (struct shore_lease){backend, .users = 1, .tidy = true};
        shore_status status = store->catalog.begin_lease(store->core.catalog_instance, backend->name, &fresh->writer);
        if (status != SHORE_OK) {
            free(fresh);
            return status;
        }
        backend->lease = fresh;
    }
    *lease = backend->lease;
    backend->lease->users++;
    return SHORE_OK;
}

static void end(struct store *store, struct shore_lease *lease)
{
    backend_release(lease->backend, lease->writer);
    store->catalog.end_lease(store->core.catalog_instance, lease->writer, lease->tidy);
    free(lease);
}

void lease_release(struct store *store, struct shore_lease *lease, uint64_t bytes_written, bool tidy)
{
    pthread_mutex_lock(&store->lease_mutex);
    lease->load += MAX(bytes_written, LEAST_LOAD);
    lease->tidy &= tidy;
    if (lease == lease->backend->lease && (lease->load >= FULL_LOAD || !tidy)) {
        lease->backend->lease = NULL;
        lease->users--;
    }
    bool last = --lease->users == 0;
    pthread_mutex_unlock(&store->lease_mutex);

    if (last)
        end(store, lease);
}

void lease_retire(struct store *store)
{
    for (size_t i = 0; i < store->backends.count; i++) {
        pthread_mutex_lock(&store->lease_mutex);
        struct shore_lease *lease = store->backends.all[i].lease;
        store->backends.all[i].lease = NULL;
        pthread_mutex_unlock(&store->lease_mutex);

        if (lease)
            lease_release(store, lease, 0, true);
    }
}
