/* What its admins can have the daemon do. */
#ifndef SHORE_DAEMON_CONTROL_H
#define SHORE_DAEMON_CONTROL_H

#include "daemon.h"

/* Does "status", "reload" or "stop", and adds to `reply`. */
shore_status control_run(struct daemon *daemon, const char *operation, json_t *reply);

/* Loads the workflows, and logs those that are refused. */
shore_status control_load_workflows(struct daemon *daemon, json_t *reply);

#endif
