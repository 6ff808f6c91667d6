/* What a daemon grants a handle in answer to its hello. A daemon that has restarted knows nothing of it. */
#ifndef SHORE_CLIENT_REMOTE_ADMISSION_H
#define SHORE_CLIENT_REMOTE_ADMISSION_H

#include <stdatomic.h>

#include "conversation.h"
#include "region.h"

struct admission {
    struct admission *earlier; /* which buffers and stamps may still point into */
    uint64_t session;
    json_t *boot;    /* of the daemon's host */
    json_t *options; /* that the daemon knows, as options_learn keeps them */
    bool has_pass;
    shore_key_pair pass; /* to the daemon's peers, for its own user */
    struct pairing memory;
    struct pairing carrier;
    struct region region;
    atomic_bool drafted;
    atomic_bool unsynced; /* a change was made under it that is not known to be durable */
};

/* Says hello, until the daemon replies or the conversation's time is up. `defaults` may be NULL. */
shore_status admission_request(struct conversation *conversation, const struct networks *networks, json_t *defaults,
                               struct admission **admission);

/* For a task that makes the handle's changes durable: takes their marks off, and says whether there were any. Fails if
 * one was made before the daemon's host started again. */
shore_status admission_take_unsynced(struct admission *admission, bool *any);

/* Says goodbye, so that its drafts are gone at once. */
void admission_resign(const struct admission *admission, struct conversation *conversation);

/* The earlier ones too. NULL is allowed. */
void admission_destroy(struct admission *admission);

#endif
