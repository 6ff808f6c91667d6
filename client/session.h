/* What a handle has open in one process. A forked child leaves its parent's alone, and starts a session of its own. */
#ifndef SHORE_CLIENT_SESSION_H
#define SHORE_CLIENT_SESSION_H

#include <stdatomic.h>

#include "address.h"
#include "shore.h"

struct session {
    struct link *link;
    struct batcher *batcher;
    struct readahead *readahead;
    unsigned generation;       /* how many forks lay behind the process that started it */
    struct session *inherited; /* an ancestor's, which may be in any state */
};

struct shore {
    _Atomic(struct session *) session;
    struct address address;
    json_t *defaults;
};

extern unsigned session_generation;

/* Starts this process's session, if the handle has none yet. */
shore_status session_start(shore_t *store, struct session **session);

/* Fails if `store` is NULL. */
static inline shore_status session_of(shore_t *store, struct session **session)
{
    *session = store ? store->session : NULL;
    return *session && (*session)->generation == session_generation ? SHORE_OK : session_start(store, session);
}

/* Ends this process's session, if the handle has one, and reports buffered puts that were lost. */
shore_status session_end(shore_t *store);

#endif
