/* Keeps the lists of the daemons alike, and takes daemons off them. */
#ifndef SHORE_P2P_MEMBERSHIP_H
#define SHORE_P2P_MEMBERSHIP_H

#include "cluster.h"

bool membership_is_alone(struct cluster *cluster);

/* Sends the list to all, and merges theirs. The caller releases the answers. */
shore_status membership_spread(struct cluster *cluster, double until, json_t **answers);

/* Compares lists with one peer, another at each turn. */
shore_status membership_gossip(struct cluster *cluster, size_t turn);

/* Finds out who is up. */
shore_status membership_probe(struct cluster *cluster, double until);

/* Takes a daemon that does not answer off the lists. */
shore_status membership_forget(struct cluster *cluster, const char *name);

/* Takes this daemon off the lists, and its store out of the cluster. */
void membership_resign(struct cluster *cluster, bool for_good);

/* Does that, before the daemon stops, unless it has anything that its peers may ask for. */
void membership_leave(struct cluster *cluster);

answerer membership_answer_meeting;
answerer membership_answer_pulse;

#endif
