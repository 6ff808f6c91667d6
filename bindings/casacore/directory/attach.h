/* Rebuilds a table's directory from its object. */
#ifndef SHORE_CASACORE_ATTACH_H
#define SHORE_CASACORE_ATTACH_H

#include "directory.h"

typedef void attach_warning(const char *format, ...);

/* table_attach, with a warning for each subtable that it leaves out. `warn` may be NULL. */
shore_status attach_table(struct table *table, const char *url, const char *doid, json_t *options,
                          attach_warning *warn);

#endif
