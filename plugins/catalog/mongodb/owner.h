/* Which host owns a catalogue in MongoDB.
 *
 * Each takeover raises the epoch in the document `state`, and every change is conditional on it, so no two hosts ever
 * both commit. The owner also counts beats there. It trusts its working copy for one lease after it sent a beat, and
 * another host takes over only after it has seen no beat for that long. Neither needs the other's clock.
 */
#ifndef SHORE_MONGODB_OWNER_H
#define SHORE_MONGODB_OWNER_H

#include <stdatomic.h>

#include "../../common/mongodb/database.h"

#define STATE_COLLECTION "shore.catalog"
#define STATE_DOCUMENT "state"

/* In memory that the host's instances share, and that outlasts them. */
struct tenure {
    int64_t id; /* of the catalogue */
    int64_t epoch;
    int64_t lease; /* as the instance that took over was configured */
    _Atomic double trusted_until;
    atomic_bool deposed;
    atomic_bool uprooted; /* it has resigned, because the working copy was removed */
};

struct owner {
    struct database *database;
    struct tenure *tenure;
    int shared_file; /* that has the tenure */
    int64_t lease;   /* in seconds */
    pthread_t thread;
    bool beating;
    pthread_mutex_t mutex;
    pthread_cond_t stopped;
};

/* Makes this host the owner, and creates the document in a new store. *state is a new copy of it. */
shore_status owner_take_over(struct owner *owner, bson_t **state);

/* Sends beats from a thread. */
shore_status owner_start(struct owner *owner);
void owner_stop(struct owner *owner);

/* Lets the next host take over at once. */
void owner_resign(struct owner *owner);

/* As in a journal. */
shore_status owner_confirm(struct owner *owner, bool ask);

/* Updates the document if this host still owns it, and it meets the condition, which may be NULL. */
shore_status owner_update(struct owner *owner, const bson_t *condition, const bson_t *update);

#endif
