/* Finds the owner of a unit, or makes this daemon that.
 *
 * A daemon claims a unit by asking every peer. Of two that claim at once, the one with the higher id yields.
 */
#ifndef SHORE_P2P_OWNERSHIP_H
#define SHORE_P2P_OWNERSHIP_H

#include "holds.h"

enum intent {
    INTENT_READ,
    INTENT_CHANGE,
    INTENT_CREATE /* if nobody has it */
};

struct inquiry {
    const char *unit;
    const char *snapshot; /* to look in; NULL for the present */
    enum intent intent;
    bool only_here;
    bool afresh; /* without the cache */
    double until;
};

#define AUTO_WHEREABOUTS __attribute__((cleanup(whereabouts_clear))) struct whereabouts

/* Starts zeroed. */
struct whereabouts {
    bool here;
    shore_identity owner; /* empty if it is here or nowhere */
    struct hold *hold;    /* if it is here and is to be changed */
    json_t *partition;    /* or NULL; not known from the cache */
    double since;         /* seconds for which the owner has had it, at least; not known from the cache */
};

void whereabouts_clear(struct whereabouts *whereabouts);

/* SHORE_UNREACHABLE if only a peer that is silent could have it. */
shore_status ownership_find(struct cluster *cluster, const struct inquiry *inquiry, struct whereabouts *whereabouts);

/* For a daemon that joins with the unit: sets the owner if a peer has it too, or is creating it. */
shore_status ownership_find_rival(struct cluster *cluster, const char *unit, double until, shore_identity *owner);

void ownership_note_arrival(struct cluster *cluster, const char *unit);

/* The seconds, at least, since a unit that is here arrived. */
double ownership_tenure(struct cluster *cluster, const char *unit);

answerer ownership_answer;

#endif
