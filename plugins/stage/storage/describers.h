/* Finds the columns that describe others, as coordinates, bounds and grid mappings do. */
#ifndef SHORE_STORAGE_DESCRIBERS_H
#define SHORE_STORAGE_DESCRIBERS_H

#include <shore/builtin/services.h>

/* `columns` is from the query of an object. Each adds names to `found` as keys, and fails if memory runs out. */

/* Those that describe this column. */
int describers_add(json_t *columns, const char *column, json_t *found);

/* Those that describe one that describes no other, unless one of the steps has a pattern for them other than "*". */
int describers_add_all(json_t *columns, json_t *steps, json_t *found);

#endif
