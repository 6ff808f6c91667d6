/* The format plugin for netCDF files. */
#include "classic.h"
#include "read.h"
#include "stored.h"
#include "write.h"

struct evidence {
    bool marked;  /* with an attribute that only netCDF writes */
    bool scaled;  /* an array has named dimensions */
    bool foreign; /* an array has none, or there is a group */
};

static herr_t weigh_member(hid_t root, const char *name, const H5L_info_t *link, void *context)
{
    struct evidence *evidence = context;
    hid_t dataset = link->type == H5L_TYPE_HARD ? H5Dopen2(root, name, H5P_DEFAULT) : H5I_INVALID_HID;
    hid_t space = H5Dget_space(dataset);
    bool scaled = H5Aexists(dataset, "CLASS") > 0 || H5Aexists(dataset, "DIMENSION_LIST") > 0;

    evidence->marked = H5Aexists(dataset, "_Netcdf4Dimid") > 0;
    evidence->scaled |= H5Aexists(dataset, "DIMENSION_LIST") > 0;
    evidence->foreign |= !scaled && H5Sget_simple_extent_ndims(space) != 0;
    H5Sclose(space);
    H5Dclose(dataset);
    return evidence->marked;
}

/* netCDF-C opens most HDF5 files, and silently skips what it has no place for. So this asks HDF5 whether netCDF wrote
 * the file, which before version 4.4.1 left no certain mark. */
static int recognize_hdf5(const shore_file *file)
{
    hid_t root = stored_open(file);

    if (root < 0)
        return 0;

    struct evidence evidence = {.marked = H5Aexists(root, "_NCProperties") > 0};
    if (!evidence.marked)
        H5Literate(root, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, weigh_member, &evidence);
    H5Fclose(root);
    return evidence.marked || (evidence.scaled && !evidence.foreign) ? SHORE_RECOGNIZED_ABOVE : SHORE_READABLE;
}

static int netcdf_recognize(void *instance, const shore_file *file)
{
    int answer = 0;

    (void)instance;
    if (classic_version(file))
        return SHORE_RECOGNIZED;
    H5E_BEGIN_TRY
    {
        answer = recognize_hdf5(file);
    }
    H5E_END_TRY
    return answer;
}

static shore_status netcdf_open(const shore_host *host, json_t *config, void **instance)
{
    (void)config;
    *instance = (void *)host;
    /* HDF5's exit handler crashes on a file that could not be closed, as after a full disk. */
    H5dont_atexit();
    return SHORE_OK;
}

SHORE_EXPORT const shore_format shore_plugin_descriptor = {
    .plugin = {SHORE_PLUGIN(format, "netcdf"), .threads = SHORE_THREADS_SERIALIZED, .open = netcdf_open},
    .suffixes = (const char *const[]){".nc", ".nc4", ".cdf", NULL},
    .needs_name = true,
    .recognize = netcdf_recognize,
    .import_file = read_file,
    .export_file = write_file,
};
