/* Inner places where an object lies while it is made or passes between daemons. Both ends use the same name. */
#ifndef SHORE_P2P_TRANSIT_H
#define SHORE_P2P_TRANSIT_H

#include "holds.h"

#define AUTO_TRANSIT __attribute__((cleanup(transit_end))) struct transit

/* Starts zeroed. While it lasts, the place is not swept at either end. */
struct transit {
    struct cluster *cluster;
    char place[sizeof TRANSIT + 2 * sizeof(shore_identity)];
    const char *doid; /* of the object in it */
    json_t *name;     /* which owns that */
    struct hold *hold;
    bool kept; /* what is in it outlasts it */
};

/* Without a unit, what lies there is of no use once this daemon has stopped. */
shore_status transit_begin(struct cluster *cluster, const char *unit, struct transit *transit);

/* Adds the units that lie in the place to a list. */
shore_status transit_list_units(struct cluster *cluster, const char *place, json_t *units);

/* Gives the unit in the place, if it is there, its own name. */
shore_status transit_unload(struct cluster *cluster, const char *place, const char *unit);

/* Leaves this thread's error as it is. */
void transit_end(struct transit *transit);

/* The id of the daemon that began the transit with this place. */
shore_identity transit_source(const char *place);

#endif
