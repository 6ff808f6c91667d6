/* Finds out which objects are partitioned, and spreads the tasks about them over their fragments. */
#ifndef SHORE_CLIENT_PARTITION_PARTITIONS_H
#define SHORE_CLIENT_PARTITION_PARTITIONS_H

#include "../link.h"

/* The `run` of a link to a daemon. SHORE_ELSEWHERE, with `carry` in the reply, asks the caller to copy rows by itself.
 */
shore_status partitions_run(struct link *link, struct job *job);

#endif
