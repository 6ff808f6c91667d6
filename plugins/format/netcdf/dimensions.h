/* Keeps the dimensions of a group, which in SHORE are only names on the axes of columns. */
#ifndef SHORE_NETCDF_DIMENSIONS_H
#define SHORE_NETCDF_DIMENSIONS_H

#include "library.h"

/* Adds `dimensions`, from name to length, and the list `unlimited` to a group's details. All return netCDF's status. */
int dimensions_describe(int group, json_t *details);

/* The dimensions of a file that is being written. */
struct dimensions {
    shore_exporter *exporter;
    json_t *lengths; /* by id, since an unlimited dimension does not know its own before the data is written */
};

/* Adds the name and length of each axis of a dataset to `used`, unless that has the name already. */
void dimensions_note(const shore_dataset *dataset, json_t *used);

/* Defines those that a group's details describe, with the lengths that its datasets now use. */
int dimensions_restore(struct dimensions *dimensions, int group, json_t *details, json_t *used);

/* Finds or defines a dimension for each axis of a dataset. */
int dimensions_choose(struct dimensions *dimensions, int group, const shore_dataset *dataset, int *ids);

#endif
