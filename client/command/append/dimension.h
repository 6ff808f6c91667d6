/* Finds the dimension along which the parts of an append are joined. */
#ifndef SHORE_COMMAND_APPEND_DIMENSION_H
#define SHORE_COMMAND_APPEND_DIMENSION_H

#include "parts.h"

/* Checks *dimension or, if that is NULL, takes the one that netCDF had as unlimited, else `time`. It ends up NULL for
 * rows, and may be borrowed from `names`, which starts as an empty object. */
shore_status dimension_choose(const struct parts *parts, json_t *names, const char **dimension);

/* The axis of a described column that is the dimension, or for NULL its rows; -1 if it has none. */
int dimension_axis(json_t *description, const char *dimension);

#endif
