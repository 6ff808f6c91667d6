/* Exports an object and its sub-objects as a netCDF file. */
#ifndef SHORE_NETCDF_WRITE_H
#define SHORE_NETCDF_WRITE_H

#include "dimensions.h"

struct target {
    const shore_host *host;
    shore_exporter *exporter;
    int mode;
    struct dimensions dimensions;
    bool refused; /* netCDF-C has refused to define something */
};

shore_status write_file(void *instance, shore_exporter *exporter);

/* As library_check, for a call that defines something. */
static inline shore_status write_defined(struct target *target, int error, const char *action, const char *name)
{
    target->refused |= error < 0;
    return library_check(target->host, error, action, name);
}

/* Writes the attributes in `metadata` to a variable or, for NC_GLOBAL, to the group. */
shore_status write_attributes(struct target *target, int group, int variable, const char *owner, json_t *metadata);

#endif
