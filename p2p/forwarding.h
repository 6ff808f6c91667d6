/* The record that a daemon keeps of a unit from before it gives it up until long after. handover.h has its states. */
#ifndef SHORE_P2P_FORWARDING_H
#define SHORE_P2P_FORWARDING_H

#include "cluster.h"

struct forwarding {
    const char *unit;
    const char *peer;
    const char *place; /* of the transit */
};

shore_status forwarding_record(struct cluster *cluster, const struct forwarding *forwarding, const char *state);
shore_status forwarding_erase(struct cluster *cluster, const char *unit);

/* A new object with the unit's record, if it has one, or for NULL with all. Each has `to`, `transit` and its `time`. */
shore_status forwarding_read(struct cluster *cluster, const char *unit, json_t **records);
bool forwarding_is(json_t *record, const char *state);

/* Adds what the record says to the answer for one who seeks the unit. */
shore_status forwarding_tell(struct cluster *cluster, const char *unit, json_t *answer);

/* Whether a transit of this daemon's is under way, or has a record that is not yet "taken". */
shore_status forwarding_needs(struct cluster *cluster, const char *place, bool *needed);

#endif
