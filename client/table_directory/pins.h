/* The snapshots that keep a table's earlier versions for its copies. */
#ifndef SHORE_CLIENT_TABLE_DIRECTORY_PINS_H
#define SHORE_CLIENT_TABLE_DIRECTORY_PINS_H

#include "object.h"

/* Whether a snapshot of `doid` is a pin, and of which table. */
struct pinned {
    char id[17];
    json_int_t version;
};
bool pin_parse(const char *name, const char *doid, struct pinned *pinned);

/* Pins the version in the report, unless it is pinned. */
shore_status pin_create(shore_t *store, const char *doid, json_t *report);

/* Raises *version above every pinned one. An object that was put back from a snapshot has a version that was used. */
shore_status pin_skip_versions(shore_t *store, const char *doid, const char *id, json_int_t *version);

/* Finds the state that a copy's pointer names: in its pin or, if it is still the present one, in a new private
 * snapshot. The caller owns *options, which read it, and *report. SHORE_NOT_FOUND if it is gone. */
shore_status pin_find_state(const struct table *table, json_t **options, json_t **report);

/* Drops the private snapshot behind those options, if there is one, and leaves the thread's message alone. */
void pin_release_state(shore_t *store, json_t *options);

#endif
