/* Rebuilds a table's directory from its object. */
#ifndef SHORE_CLIENT_TABLE_DIRECTORY_ATTACH_H
#define SHORE_CLIENT_TABLE_DIRECTORY_ATTACH_H

#include "directory.h"

typedef void attach_warning(const char *format, ...);

/* Makes the directory a home of the object, with its subtables, and sets table->pointer. The directory must be missing
 * or empty, or name this object already. With `options` the store is not changed, and knows nothing of the directory.
 * `warn`, unless it is NULL, is told of each subtable that is left out. Hold no guard. */
shore_status attach_table(struct table *table, const char *url, const char *doid, json_t *options,
                          attach_warning *warn);

#endif
