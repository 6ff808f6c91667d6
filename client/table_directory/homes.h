/* Tells a table's homes from its copies, and keeps the object's record of them. */
#ifndef SHORE_CLIENT_TABLE_DIRECTORY_HOMES_H
#define SHORE_CLIENT_TABLE_DIRECTORY_HOMES_H

#include "identity.h"
#include "object.h"

/* Whether the directory is the one that its pointer was written in. */
bool home_wrote_pointer(const struct table *table);

/* The object's record of the directory if that is one of its homes, else NULL. */
json_t *home_find(const struct table *table, json_t *report);

/* Whether the recorded path still leads to the directory with that identity. */
bool home_is_in_place(const char *identity, json_t *home);

/* Whether a home was last seen by this host. */
bool home_is_local(json_t *home);

/* Whether any recorded home of the object names it, or cannot be ruled out. `ignored` is an identity, or "". */
bool home_may_remain(const char *doid, json_t *report, const char *ignored);

/* Records the home in the store, and raises the object's version to that of the home. SHORE_CHANGED if the report is
 * out of date. */
shore_status home_record(const struct table *table, json_t *report, const char *path, json_int_t version);

/* Makes the object a new table, as the pointer has it, with the directory as its only home. `former` is the report of
 * what it was a copy of. */
shore_status home_record_first(const struct table *table, json_t *former);

#endif
