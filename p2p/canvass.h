/* Asks the daemons on the list. Functions take over the question, which may be NULL for want of memory, and add who it
 * is `from`. The caller releases the answers, which are as courier_ask gives them. */
#ifndef SHORE_P2P_CANVASS_H
#define SHORE_P2P_CANVASS_H

#include "cluster.h"

/* The earlier of that time and the end of the cluster's patience. */
double canvass_deadline(const struct cluster *cluster, double until);

/* All but this daemon. */
shore_status canvass_all(struct cluster *cluster, json_t *question, double until, const char *decisive,
                         json_t **answers);

/* The same, and this daemon too, through `own`. */
shore_status canvass_with_self(struct cluster *cluster, json_t *question, double until, answerer *own,
                               json_t **answers);

/* Fails unless it answers. `answer` may be NULL. */
shore_status canvass_one(struct cluster *cluster, const char *id, json_t *question, double until, json_t **answer);

/* Fails if any of the answers is a failure, and names its daemon. */
shore_status canvass_require(struct cluster *cluster, json_t *answers);

/* For messages: the URL of a daemon, or else the id itself. */
typedef struct {
    char text[512];
} peer_name;

peer_name canvass_name(struct cluster *cluster, const char *id);

#endif
