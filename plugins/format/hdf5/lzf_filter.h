/* Lets HDF5 read the LZF compression that h5py writes. */
#ifndef SHORE_HDF5_LZF_FILTER_H
#define SHORE_HDF5_LZF_FILTER_H

#include <hdf5.h>

herr_t lzf_filter_register(void);

#endif
