/* Lists the tables and the pins of a store. */
#ifndef SHORE_CLIENT_TABLE_DIRECTORY_CENSUS_H
#define SHORE_CLIENT_TABLE_DIRECTORY_CENSUS_H

#include "directory.h"

/* Starts zeroed. A report has `doid`, `objects`, and the attributes that tie a table to directories and subtables. */
struct census {
    json_t *tables; /* by doid, the report of each; a table comes before those below it */
    json_t *pins;   /* by name, the report of the table as it was pinned */
};

#define AUTO_CENSUS __attribute__((cleanup(census_clear))) struct census

/* SHORE_TOO_NEW if any table has a later format. */
shore_status census_take(shore_t *store, struct census *census);

/* Adds the path of every recorded home to the list. They need not be UTF-8. */
shore_status census_list_homes(const struct census *census, json_t *paths);

void census_clear(struct census *census);

#endif
