/* Who may use the daemon, and what its admins can have it do. */
#ifndef SHORE_DAEMON_CONTROL_H
#define SHORE_DAEMON_CONTROL_H

#include "daemon.h"

/* The `admits` of the daemon's guard. */
bool control_admits(void *daemon, const shore_key *key);

/* A new reference to the sender's `name` and rights. */
shore_status control_rights(struct daemon *daemon, const struct letter *letter, json_t **rights);

static inline bool control_is_peer(json_t *rights)
{
    return json_is_true(json_object_get(rights, "peer"));
}

/* Makes a message that a peer has relayed that of the client whom its header names. */
shore_status control_unmask(struct daemon *daemon, struct letter *letter);

/* Does "status", "reload" or "stop", and adds to `reply`. */
shore_status control_run(struct daemon *daemon, const char *operation, json_t *reply);

/* Loads the workflows, and logs those that are refused. */
shore_status control_load_workflows(struct daemon *daemon, json_t *reply);

#endif
