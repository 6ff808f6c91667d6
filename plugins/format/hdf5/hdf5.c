/* The format plugin for HDF5 files. */
#include "read.h"
#include "write.h"

static int hdf5_recognize(void *instance, const shore_file *file)
{
    (void)instance;
    return H5Fis_hdf5(file->path) > 0;
}

SHORE_EXPORT const shore_format shore_plugin_descriptor = {
    .plugin = {SHORE_PLUGIN(format, "hdf5"), .threads = SHORE_THREADS_SERIALIZED, .open = library_open},
    .suffixes = (const char *const[]){".h5", ".hdf5", ".hdf", ".he5", ".uvh5", NULL},
    .recognize = hdf5_recognize,
    .import_file = read_file,
    .export_file = write_file,
};
