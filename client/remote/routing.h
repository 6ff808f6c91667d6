/* Takes a task to the daemon that owns its object. */
#ifndef SHORE_CLIENT_REMOTE_ROUTING_H
#define SHORE_CLIENT_REMOTE_ROUTING_H

#include "remote.h"

/* SHORE_ELSEWHERE only if the task is `local`, or if the reply has `partition` or `carry`. */
shore_status routing_run(struct remote *remote, struct job *job);

#endif
