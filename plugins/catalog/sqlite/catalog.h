/* One instance of the SQLite catalogue. docs/format.md describes its files and tables. */
#ifndef SHORE_SQLITE_CATALOG_H
#define SHORE_SQLITE_CATALOG_H

#include <limits.h>
#include <pthread.h>
#include <sys/queue.h>

#include <shore/builtin/catalog.h>

#include "journal.h"
#include "locks.h"
#include "shared.h"

#define CATALOG_FILE "catalog.db"
#define BACKUP_FILE "catalog.backup"
#define STALE_FILE "catalog.backup.stale"

struct catalog {
    const shore_host *host;
    const char *directory;   /* of its files */
    struct journal *journal; /* NULL unless they are a working copy */
    const char *moved_from;  /* or NULL */
    bool backs_up;
    bool is_new;            /* so its tables may be missing */
    bool entered;           /* its journal */
    atomic_bool represents; /* the store in its cluster */
    atomic_bool has_written;
    double opened; /* by the host's `now` */
    char path[PATH_MAX];
    shore_identity identity;
    struct locks locks;
    struct shared *shared;
    int shared_file;       /* read-only */
    _Atomic uint64_t seen; /* a sequence number that no later transaction will be behind */
    json_t *reachable;     /* its keys name backends */
    pthread_mutex_t reach_mutex;

    pthread_mutex_t mutex; /* for the connections */
    pthread_cond_t returned;
    struct connection *idle;
    unsigned connections;
    LIST_ENTRY(catalog) link;
};

#endif
