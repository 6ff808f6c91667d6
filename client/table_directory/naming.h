/* Chooses the doid of a new table. */
#ifndef SHORE_CLIENT_TABLE_DIRECTORY_NAMING_H
#define SHORE_CLIENT_TABLE_DIRECTORY_NAMING_H

#include "directory.h"

/* Gives table->pointer, in memory only, a new id and a doid that is free: below that of `parent`, whose options it
 * inherits, or for NULL below TABLE_ROOT, with `options`. `url` is encoded. */
shore_status naming_point(struct table *table, const struct table *parent, json_t *url, json_t *options);

#endif
