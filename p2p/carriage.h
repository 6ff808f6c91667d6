/* Copies and moves cells to a peer, as a client of both daemons. `timeout` is the task's, in seconds. */
#ifndef SHORE_P2P_CARRIAGE_H
#define SHORE_P2P_CARRIAGE_H

#include <shore.h>

#include "cluster.h"

/* As shore_copy or shore_move with `to_url`. Takes over the options. `reply`, unless NULL, gets a copy's row. */
shore_status carriage_run(struct cluster *cluster, bool moving, const shore_ref *from, const char *peer,
                          const shore_ref *to, json_t *options, double timeout, json_t *reply);

/* A new reference to the digest of an object at a peer. */
shore_status carriage_digest(struct cluster *cluster, const char *peer, const char *doid, double timeout,
                             json_t **digest);

/* Does a client's copy or move, whose source is here and whose target is at the peer. */
shore_status carriage_do_task(struct cluster *cluster, shore_task *task, const char *peer, double timeout);

#endif
