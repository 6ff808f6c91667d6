/* The catalogue's tables. */
#ifndef SHORE_SQLITE_SCHEMA_H
#define SHORE_SQLITE_SCHEMA_H

#include "catalog.h"

/* The ids of the three objects that all others descend from. */
enum {
    ROOT_PRESENT = 1,
    ROOT_SNAPSHOTS,
    ROOT_SESSIONS
};

/* Creates the tables in a new store, and refuses those of a later version. The caller holds LOCK_ENTRANCE. */
shore_status schema_prepare(struct catalog *catalog);

#endif
