/* Builds HDF5's datatypes for the types of <shore/format.h>, by the conventions of h5py. */
#ifndef SHORE_HDF5_TYPES_H
#define SHORE_HDF5_TYPES_H

#include "library.h"

/* A new datatype for records of this type, less its unsupported members. */
hid_t type_build(json_t *type);

#endif
