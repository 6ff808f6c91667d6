/* The parts of an open store that the core's services work with. Stages reach it only through its shore_core. */
#ifndef SHORE_CORE_STORE_H
#define SHORE_CORE_STORE_H

#include <shore/builtin/services.h>

#include "backends.h"
#include "process/processors.h"
#include "site.h"

struct store {
    shore_core core; /* first, for store_of */
    char *directory; /* absolute */
    struct site site;
    char boot[64];
    shore_catalog catalog;
    struct instance catalog_instance;
    struct backends backends;
    struct processors *processors;
    struct pool *pool;     /* for copying, which a few threads saturate */
    struct pool *crew;     /* for computing; the same unless there are more cores */
    atomic_bool made_work; /* a task has called for maintenance */
    pthread_mutex_t lease_mutex;
};

static inline struct store *store_of(const shore_core *core)
{
    return (struct store *)core;
}

/* `store` is zeroed and must not move. `config_file` may be NULL. Whatever the result, the caller calls store_close. */
shore_status store_open(struct store *store, const char *directory, const char *config_file);
void store_close(struct store *store);

#endif
