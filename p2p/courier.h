/* Puts a question to many daemons at once, over one connection to each however many threads ask. Thread-safe.
 *
 * A question may arrive twice, or after its asker has given up.
 */
#ifndef SHORE_P2P_COURIER_H
#define SHORE_P2P_COURIER_H

#include "cluster.h"

struct round {
    json_t *question;
    json_t *addresses; /* a URL for each key */
    bool by_id;        /* the keys are the ids that the daemons must have */
    double until;
    const char *decisive; /* NULL, or a key that makes all other answers needless if it is true in one */
    bool impatient;       /* it does not wait for a daemon to start where none listens */
};

/* NULL if memory ran out. Its threads start when they are needed. */
struct courier *courier_new(struct cluster *cluster);
void courier_destroy(struct courier *courier);

/* Whether the URL is one of the job that launched this daemon. */
bool courier_is_launched(const struct cluster *cluster, const char *url);

/* A new object with the answers, by key. In place of one that is missing or is a refusal, it has the `failure`, a
 * status, and its `error`. After a decisive answer some keys may be absent. */
shore_status courier_ask(struct courier *courier, const struct round *round, json_t **answers);

/* How many rounds there have been. */
uint64_t courier_rounds(struct courier *courier);

#endif
