/* The HDF5 files of the hdf5 backend. The library makes them, and is never let near one that holds cells. */
#ifndef SHORE_HDF5_FILES_H
#define SHORE_HDF5_FILES_H

#include <shore/extent.h>

#include "../../format/hdf5/types.h"

#define CELLS_DATASET "cells"
#define HEADER_SIZE SHORE_KIB(4)

/* Every use of the library lies between these two. */
void files_enter(void);
void files_leave(void);

/* A new datatype. */
hid_t files_datatype(shore_datatype datatype);

/* A new dataspace for so many rows of cells. */
hid_t files_space(uint64_t rows, const shore_layout *layout);

/* Makes an empty file a segment: one contiguous dataset, which starts at HEADER_SIZE and is a hole so far. */
shore_status files_format_segment(const shore_host *host, const char *path, uint64_t rows, const shore_layout *layout);

#endif
