/* Converts between netCDF's types and those of <shore/format.h>. */
#ifndef SHORE_NETCDF_TYPES_H
#define SHORE_NETCDF_TYPES_H

#include "library.h"

/* A new type that is laid out as netCDF-C lays out values in memory; NULL on failure. A sequence of numbers is bytes,
 * with their datatype in the detail `elements`. */
json_t *type_describe(int group, nc_type id);

/* A new number: the value that is missing if a variable names none. NULL for a type that has none, as for bytes. */
json_t *type_default_fill(nc_type id);

/* The size of one of those numbers; 0 for any other type. */
size_t type_element_size(json_t *type);

/* A new copy of a type that netCDF can hold, and laid out as netCDF-C wants; NULL if memory ran out. */
json_t *type_adapt(json_t *type);

/* Finds an adapted type in the group, or defines it under a name that starts with `name`. Returns netCDF's status. */
int type_define(int group, json_t *type, const char *name, nc_type *id);

#endif
