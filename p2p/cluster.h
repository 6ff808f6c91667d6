/* The state of the router `p2p`: one daemon's part in a cluster. docs/cluster.md describes what it guarantees.
 *
 * A unit is what has one owner: a top-level object with all below it, or one fragment of a partitioned object.
 */
#ifndef SHORE_P2P_CLUSTER_H
#define SHORE_P2P_CLUSTER_H

#include <shore/builtin/router.h>

/* Inner doids. A fragment is FRAGMENTS/ID/NUMBER, and a unit on its way lies below TRANSIT/SOURCE.TICKET. */
#define FRAGMENTS "/fragment"
#define TRANSIT "/transit"

enum {
    ARRIVAL_SLOTS = 256
};

struct cluster {
    const shore_host *host;
    shore_node *node;
    double patience; /* seconds for which a peer's answer is awaited */
    bool permanent;  /* it does not leave when it stops, even if it has nothing */

    struct peers *peers;
    struct holds *holds;
    struct locations *locations;
    struct courier *courier;
    struct relay *relay;
    struct handles *handles;
    _Atomic double arrivals[ARRIVAL_SLOTS]; /* by hash: when a unit last came from a peer, or the daemon started */

    _Atomic int64_t lowest; /* of the lots of the daemons that seek a cluster; at first its own */

    pthread_t threads[2];
    size_t thread_count;
    atomic_bool closing;
    int bell; /* rings when it closes */
};

/* Adds to `answer`. The question has been checked to be from a daemon with the cluster's key. */
typedef shore_status answerer(struct cluster *cluster, json_t *question, json_t *answer);

static inline const char *text_of(json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static inline bool flag_of(json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}

static inline bool same_text(const char *one, const char *other)
{
    return one && other && strcmp(one, other) == 0;
}

static inline shore_status fail_memory(const struct cluster *cluster)
{
    cluster->host->fail(SHORE_NO_MEMORY, "out of memory");
    return SHORE_NO_MEMORY;
}

/* Adds the keys of `more`, which it takes over, and which may be NULL for want of memory. */
static inline shore_status add_keys(const struct cluster *cluster, json_t *object, json_t *more)
{
    return json_object_update_new(object, more) == 0 ? SHORE_OK : fail_memory(cluster);
}

static inline double seconds_from_now(const struct cluster *cluster, double seconds)
{
    return cluster->host->now() + seconds;
}

shore_identity random_identity(void);

/* Takes the result of background work, which is tried again. Logs a failure, unless it is just that a peer is away. */
void note_chore(const struct cluster *cluster, shore_status status);

/* Lets a moment of random length pass before something is tried again. False if it is too late for that. */
bool pause_until(struct cluster *cluster, double until);

/* Waits for a condition as a thread that is idle meanwhile. False if the time has passed. */
bool wait_until(struct cluster *cluster, pthread_cond_t *condition, pthread_mutex_t *mutex, double until);

#endif
