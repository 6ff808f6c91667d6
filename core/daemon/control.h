/* Who may use the daemon, and what its admins can have it do. */
#ifndef SHORE_DAEMON_CONTROL_H
#define SHORE_DAEMON_CONTROL_H

#include "daemon.h"

/* The `admits` of the daemon's guard. */
bool control_admits(void *daemon, const shore_key *key);

/* A new reference to the sender's `name` and rights. */
shore_status control_rights(struct daemon *daemon, const shore_message *message, json_t **rights);

/* Does "status", "reload" or "stop", and adds to `reply`. */
shore_status control_run(struct daemon *daemon, const char *operation, json_t *reply);

/* Loads the workflows, and logs those that are refused. */
shore_status control_load_workflows(struct daemon *daemon, json_t *reply);

#endif
