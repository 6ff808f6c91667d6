/* What import and export both need around netCDF-C: its errors, paths, kinds of file and cache. */
#include "library.h"

#include <errno.h>
#include <netcdf_filter.h>
#include <stdio.h>

static const struct {
    const char *name;
    int format;
    int mode;
} kinds[] = {
    {"classic", NC_FORMAT_CLASSIC, 0},
    {"64-bit offset", NC_FORMAT_64BIT_OFFSET, NC_64BIT_OFFSET},
    {"cdf5", NC_FORMAT_64BIT_DATA, NC_64BIT_DATA},
    {"netCDF-4 classic model", NC_FORMAT_NETCDF4_CLASSIC, NC_NETCDF4 | NC_CLASSIC_MODEL},
};

shore_status library_check(const shore_host *host, int error, const char *action, const char *name)
{
    if (error == NC_NOERR)
        return SHORE_OK;

    /* Whatever goes wrong in HDF5 has one code, but a full disk shows in errno. */
    if (errno == ENOSPC || errno == EDQUOT || errno == EFBIG)
        error = errno;
    if (NC_ISSYSERR(error))
        return host->fail_errno(error, "cannot %s %s", action, name);
    return host->fail(SHORE_IO, "cannot %s %s: %s", action, name, nc_strerror(error));
}

struct library_path library_path(const shore_file *file)
{
    struct library_path path;

    snprintf(path.text, sizeof path.text, "/proc/self/fd/%d", file->descriptor);
    return path;
}

char *library_join(const char *group, const char *name)
{
    char *path;

    return asprintf(&path, "%s/%s", group, name) < 0 ? NULL : path;
}

const char *library_kind_name(int format)
{
    for (size_t i = 0; i < SHORE_COUNT(kinds); i++) {
        if (kinds[i].format == format)
            return kinds[i].name;
    }
    return "netCDF-4";
}

int library_kind_mode(const char *name)
{
    for (size_t i = 0; i < SHORE_COUNT(kinds); i++) {
        if (strcmp(kinds[i].name, name) == 0)
            return kinds[i].mode;
    }
    return NC_NETCDF4;
}

int library_cache_chunk(int group, int variable, bool keep)
{
    char name[NC_MAX_NAME + 1] = "";
    size_t filters = 0;

    /* netCDF-C would reopen the dimension's own dataset in place of such a variable's. */
    nc_inq_varname(group, variable, name);
    if (nc_inq_dimid(group, name, &(int){0}) == NC_NOERR)
        return NC_NOERR;
    nc_inq_var_filter_ids(group, variable, &filters, NULL);
    return nc_set_var_chunk_cache(group, variable, keep && filters > 0 ? UINT32_MAX : 1, 1, 1);
}
