/* Lets readers follow the commits of every process. */
#include "callbacks.h"
#include "catalog.h"

shore_counters catalog_counters(void *instance)
{
    const struct catalog *catalog = instance;

    return (shore_counters){catalog->shared->changed, SHARED_COUNTERS, catalog->shared_file};
}

uint32_t catalog_commits(void *instance)
{
    return ((struct catalog *)instance)->shared->commits;
}

const _Atomic uint64_t *catalog_namings(void *instance)
{
    return &((struct catalog *)instance)->shared->namings;
}

void catalog_await_commit(void *instance, uint32_t seen, struct timespec deadline)
{
    shared_await_commit(((struct catalog *)instance)->shared, seen, deadline);
}
