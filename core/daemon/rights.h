/* Who may use the daemon, and for what. */
#ifndef SHORE_DAEMON_RIGHTS_H
#define SHORE_DAEMON_RIGHTS_H

#include "daemon.h"

/* The `admits` of the daemon's guard. */
bool rights_admit(void *daemon, const shore_key *key);

/* A new reference to the sender's `name` and rights. */
shore_status rights_find(struct daemon *daemon, const struct letter *letter, json_t **rights);

static inline bool rights_show_peer(json_t *rights)
{
    return json_is_true(json_object_get(rights, "peer"));
}

/* Makes a message that a peer has relayed that of the client whom its header names. */
shore_status rights_unmask(struct daemon *daemon, struct letter *letter);

#endif
