/* The programs that start a cluster's daemons. Each runs `shore cluster node` once for every daemon. */
#ifndef SHORE_COMMAND_CLUSTER_LAUNCHERS_H
#define SHORE_COMMAND_CLUSTER_LAUNCHERS_H

#include <sys/types.h>

#include "command.h"

struct launch {
    const char *folder;
    unsigned nodes;
    unsigned per_node;
};

/* Whether the invocation asks for one that there is, with arguments that it takes. */
shore_status launcher_check(struct invocation *invocation);

/* Starts the one that the invocation asks for, in a session of its own. */
shore_status launcher_start(struct invocation *invocation, const struct launch *launch, pid_t *process);

/* `shore cluster node`: becomes a daemon. */
shore_status launcher_run_node(struct invocation *invocation, const char *folder);

#endif
