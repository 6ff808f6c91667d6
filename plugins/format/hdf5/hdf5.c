/* The format plugin for HDF5 files. */
#include "lzf_filter.h"
#include "read.h"
#include "write.h"

static int hdf5_recognize(void *instance, const shore_file *file)
{
    (void)instance;
    return H5Fis_hdf5(file->path) > 0 ? SHORE_RECOGNIZED : 0;
}

static shore_status hdf5_open(const shore_host *host, json_t *config, void **instance)
{
    (void)config;
    *instance = (void *)host;
    return library_catch_failures() && lzf_filter_register() >= 0 ? SHORE_OK
                                                                  : library_fail(host, "start", "the HDF5 library");
}

SHORE_EXPORT const shore_format shore_plugin_descriptor = {
    .plugin = {SHORE_PLUGIN(format, "hdf5"), .threads = SHORE_THREADS_SERIALIZED, .open = hdf5_open},
    .suffixes = (const char *const[]){".h5", ".hdf5", ".hdf", ".he5", ".uvh5", NULL},
    .recognize = hdf5_recognize,
    .import_file = read_file,
    .export_file = write_file,
};
