/* Creates, copies and drops the fragments of partitioned objects. Their rows are the client's concern.
 *
 * The object's owner keeps its map, which is the attribute SHORE_PARTITION: the `id`, the number of `fragments`, and
 * `rows` or `key`. Each fragment is a unit, and so is found, and can move, like an object.
 */
#ifndef SHORE_P2P_FRAGMENTS_H
#define SHORE_P2P_FRAGMENTS_H

#include "ownership.h"

/* Makes the object, which is here or has been claimed, partitioned as the option `partition` says, unless it is so
 * already. */
shore_status fragments_create(struct cluster *cluster, const struct inquiry *inquiry, json_t *option,
                              struct whereabouts *whereabouts);

/* Does a task that copies a partitioned object to a top-level doid that is held. */
shore_status fragments_copy(struct cluster *cluster, shore_task *task, json_t *map, double until);

/* Fails unless the object that is inquired about has the map with this id. */
shore_status fragments_vouch(struct cluster *cluster, const struct inquiry *inquiry, const char *id);

/* Has all daemons delete the fragments of objects that were deleted here. */
shore_status fragments_drop_unused(struct cluster *cluster);

answerer fragments_answer;

#endif
