/* The record that a daemon keeps of a unit from before it gives it up until long after. handover.h has its states. */
#ifndef SHORE_P2P_FORWARDING_H
#define SHORE_P2P_FORWARDING_H

#include "holds.h"

struct forwarding {
    const char *unit;
    const char *peer;
    const char *place; /* of the transit */
};

/* Only the one that has a unit's turn changes its record. */
shore_status forwarding_take_turn(struct cluster *cluster, const char *unit, double until, struct hold **turn);

shore_status forwarding_record(struct cluster *cluster, const struct forwarding *forwarding, const char *state);

/* The two ends of a record that is not yet "taken". */
shore_status forwarding_undo(struct cluster *cluster, const struct forwarding *forwarding);
shore_status forwarding_deliver(struct cluster *cluster, const struct forwarding *forwarding, double until);

/* Adds what the record says to the answer for one who seeks the unit. */
shore_status forwarding_tell(struct cluster *cluster, const char *unit, json_t *answer);

/* Whether a transit of this daemon's is under way, or has a record that is not yet "taken". */
shore_status forwarding_needs(struct cluster *cluster, const char *place, bool *needed);

/* Undoes the handovers that were cut off before their commit. With `peers` it also finishes the others, and removes old
 * records. */
shore_status forwarding_resume(struct cluster *cluster, bool peers);

#endif
