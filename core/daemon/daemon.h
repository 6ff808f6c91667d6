/* The state of shored. */
#ifndef SHORE_DAEMON_DAEMON_H
#define SHORE_DAEMON_DAEMON_H

#include <sys/queue.h>

#include "../engine.h"
#include "../network/networks.h"
#include "budget.h"
#include "routing.h"
#include "settings.h"

enum {
    DAEMON_BUCKETS = 256
};

TAILQ_HEAD(exchanges, exchange);

struct daemon {
    struct engine *engine;
    const shore_host *host;
    const char *config_file; /* or NULL */
    struct settings settings;
    shore_guard guard;
    struct networks networks;
    struct routing routing;
    json_t *locations;
    json_t *owner_rights;
    json_t *stranger_rights; /* under --insecure */
    pthread_t watcher;
    double started;

    struct budget tasks;    /* their messages, dictionaries and pieces */
    struct budget mappings; /* the pages of shared memory that stay mapped between tasks */
    _Atomic uint64_t served;

    pthread_mutex_t reception; /* held from receiving a message to filing it, so that messages keep their order */

    pthread_mutex_t mutex; /* for all below, for settings.clients, and for the shared parts of sessions and exchanges */
    LIST_HEAD(, session) sessions;
    size_t session_count;
    LIST_HEAD(, exchange) by_peer[DAEMON_BUCKETS];
    size_t exchange_count;
    struct exchanges queue;
    struct exchanges parked; /* they wait for a commit */
    unsigned threads;
    unsigned occupied; /* threads that have a task, */
    unsigned running;  /* and those of them that are not waiting for its client or a server */
    unsigned resuming;
    pthread_cond_t vacancy; /* for those that resume */
    pthread_cond_t changed; /* an exchange was parked or, while stopping, something has ended */
    atomic_bool stopping;   /* it takes no more tasks */
    atomic_bool stopped;
};

static inline void *daemon_network(const struct daemon *daemon)
{
    return daemon->networks.instance.state;
}

#endif
