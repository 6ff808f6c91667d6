/* Gives a unit to a peer, so that a kill of either at any point leaves it with exactly one owner.
 *
 * 1. It is copied to a transit place at the target, and verified, while its writers go on.
 * 2. Writers are held up. If it has changed meanwhile, it is copied again.
 * 3. The source writes a forwarding record, "leaving", and moves the unit to the same place in its own store.
 * 4. The record becomes "sent", which is the commit. After a kill, an earlier one is undone and this one is resumed.
 * 5. The target takes the unit out of its transit place, the record becomes "taken", and the source's copy goes.
 */
#ifndef SHORE_P2P_HANDOVER_H
#define SHORE_P2P_HANDOVER_H

#include "cluster.h"

/* `options` are those of a move, or NULL. SHORE_ELSEWHERE if the unit is no longer here. */
shore_status handover_run(struct cluster *cluster, const char *unit, const char *peer, json_t *options, double timeout);

/* Undoes the handovers that were cut off before their commit. It needs no peer. */
shore_status handover_recover(struct cluster *cluster);

/* A chore that does that too, finishes the others, and removes old records. */
void handover_resume(struct cluster *cluster);

#endif
