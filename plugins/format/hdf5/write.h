/* Exports an object and its sub-objects as an HDF5 file. */
#ifndef SHORE_HDF5_WRITE_H
#define SHORE_HDF5_WRITE_H

#include <shore/format.h>

shore_status write_file(void *instance, shore_exporter *exporter);

#endif
