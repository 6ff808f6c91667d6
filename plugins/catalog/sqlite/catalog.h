/* One instance of the SQLite catalogue. docs/format.md describes its files and tables. */
#ifndef SHORE_SQLITE_CATALOG_H
#define SHORE_SQLITE_CATALOG_H

#include <limits.h>
#include <pthread.h>
#include <sys/queue.h>

#include <shore/catalog.h>

#include "locks.h"
#include "shared.h"

struct catalog {
    const shore_host *host;
    char path[PATH_MAX];
    struct locks locks;
    struct shared *shared;
    int shared_file;       /* read-only */
    _Atomic uint64_t seen; /* a sequence number that no later transaction will be behind */
    json_t *reachable;     /* its keys name backends; it does not change once tasks run */

    pthread_mutex_t mutex; /* for the connections */
    pthread_cond_t returned;
    struct connection *idle;
    unsigned connections;
    LIST_ENTRY(catalog) link;
};

#endif
