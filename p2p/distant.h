/* A column that is partitioned, or is at a peer, as a source. */
#ifndef SHORE_P2P_DISTANT_H
#define SHORE_P2P_DISTANT_H

#include <shore/builtin/spread.h>

#include "cluster.h"

/* Rows of an object that is partitioned by a key. */
struct keyed_chunk {
    uint64_t row;
    shore_chunk chunk;
};

struct distant {
    shore_source source; /* first */
    shore_spread spread;
    struct cluster *cluster;
    shore_task *task;
    double timeout; /* the task's */
    shore_name name;
    json_t *request; /* the options of the get that it is for; or NULL */

    pthread_mutex_t mutex;
    struct keyed_chunk *chunks; /* in order; NULL until one is needed */
    size_t chunk_count;
};

static inline struct distant *distant_of(const shore_spread *spread)
{
    return (struct distant *)((char *)spread - offsetof(struct distant, spread));
}

/* The router's `open_distant`. */
shore_status distant_open(void *instance, void *visit, shore_task *task, const shore_name *name, json_t *request,
                          json_t *description, const shore_source **source);

#endif
