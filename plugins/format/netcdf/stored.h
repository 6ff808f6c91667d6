/* Asks HDF5 how much of a netCDF-4 variable there is.
 *
 * A variable may end before an unlimited dimension does. Unless that is its first, netCDF-C misplaces the values of a
 * read that goes past the end, and leaves part of the buffer unwritten. */
#ifndef SHORE_NETCDF_STORED_H
#define SHORE_NETCDF_STORED_H

#include <hdf5.h>

#include "library.h"

/* Opens the file for reading; negative if it is not HDF5. */
hid_t stored_open(const shore_file *file);

/* Sets SHORE_MAX_AXES lengths. They are UINT64_MAX for a variable of which netCDF-C reads any part correctly.
 * False if HDF5 does not tell, and so the variable cannot be read safely. */
bool stored_lengths(const shore_file *file, int group, int variable, uint64_t *lengths);

#endif
