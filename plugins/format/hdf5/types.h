/* Translates between HDF5's datatypes and the types of <shore/format.h>, by the conventions of h5py. */
#ifndef SHORE_HDF5_TYPES_H
#define SHORE_HDF5_TYPES_H

#include "library.h"

/* A new type for the records that a datatype in a file is best read as; NULL if the datatype is damaged. Where that
 * loses precision, it sets *narrowed. */
json_t *type_describe(hid_t datatype, bool *narrowed);

/* A new datatype for records of this type, less its unsupported members. */
hid_t type_build(json_t *type);

#endif
