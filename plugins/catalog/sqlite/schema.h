/* The catalogue's tables. */
#ifndef SHORE_SQLITE_SCHEMA_H
#define SHORE_SQLITE_SCHEMA_H

#include "catalog.h"

enum {
    SCHEMA_VERSION = 1
};

/* The ids of the three objects that all others descend from. */
enum {
    ROOT_PRESENT = 1,
    ROOT_SNAPSHOTS,
    ROOT_SESSIONS
};

/* Creates the empty file in a new store, unless the directory has other files with the names that a catalogue uses. It
 * comes before any of those is made. */
shore_status schema_create_file(const struct catalog *catalog);

/* Creates the tables in a new store, and refuses those of a later version. The caller holds LOCK_ENTRANCE. */
shore_status schema_prepare(struct catalog *catalog);

#endif
