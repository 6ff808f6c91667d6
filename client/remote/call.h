/* Sends a task to one daemon until it has answered, or the time is up. */
#ifndef SHORE_CLIENT_REMOTE_CALL_H
#define SHORE_CLIENT_REMOTE_CALL_H

#include "remote.h"

/* `route` is the option of that name, or NULL. SHORE_ELSEWHERE with no reply if a peer is silent, and has turned out
 * not to be the one to ask. */
shore_status call_run(struct remote *remote, struct node *node, struct job *job, const char *route);

#endif
