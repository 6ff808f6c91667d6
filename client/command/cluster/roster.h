/* What a cluster's directory remembers from one `up` to the next. */
#ifndef SHORE_COMMAND_CLUSTER_ROSTER_H
#define SHORE_COMMAND_CLUSTER_ROSTER_H

#include "command.h"

#define AUTO_ROSTER __attribute__((cleanup(roster_clear))) struct roster

struct roster {
    int nodes;
    int per_node;
    int seed;     /* the rank that the others join: one that has not left */
    json_t *urls; /* by rank */
};

/* In a new directory it leaves the roster as it is. */
shore_status roster_load(const char *folder, struct roster *roster);
shore_status roster_save(const char *folder, const struct roster *roster);
void roster_clear(struct roster *roster);

/* The port that the rank had, if that is free on this host; or else 0. */
unsigned roster_free_port(const struct roster *roster, unsigned rank);

#endif
