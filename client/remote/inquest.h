/* Asks a handle's home whether a silent peer is still the one to wait for. */
#ifndef SHORE_CLIENT_REMOTE_INQUEST_H
#define SHORE_CLIENT_REMOTE_INQUEST_H

#include "remote.h"

/* SHORE_OK if it is, or if there is no telling; SHORE_ELSEWHERE if the task belongs elsewhere, or needs it no longer.
 * `doubtful_since` is when a change was first sent that it may have made, or 0. */
shore_status inquest_hold(struct remote *remote, struct node *node, json_t *task, double doubtful_since,
                          double seconds);

#endif
