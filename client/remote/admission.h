/* What a daemon grants a handle in answer to its hello. A daemon that has restarted knows nothing of it. */
#ifndef SHORE_CLIENT_REMOTE_ADMISSION_H
#define SHORE_CLIENT_REMOTE_ADMISSION_H

#include "conversation.h"
#include "region.h"

struct admission {
    struct admission *earlier; /* which buffers and stamps may still point into */
    uint64_t session;
    json_t *options; /* that the daemon knows, as options_learn keeps them */
    struct pairing memory;
    struct pairing carrier;
    struct region region;
    atomic_bool drafted;
};

/* Says hello, until the daemon replies or the conversation's time is up. `defaults` may be NULL. */
shore_status admission_request(struct conversation *conversation, const struct networks *networks, json_t *defaults,
                               struct admission **admission);

/* Says goodbye, so that its drafts are gone at once. */
void admission_resign(const struct admission *admission, struct conversation *conversation);

/* The earlier ones too. NULL is allowed. */
void admission_destroy(struct admission *admission);

#endif
