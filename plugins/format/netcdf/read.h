/* Imports a netCDF file. */
#ifndef SHORE_NETCDF_READ_H
#define SHORE_NETCDF_READ_H

#include "library.h"

struct source {
    const shore_host *host;
    shore_importer *importer;
    /* All of the file, if it is read through a mapping. */
    void *mapping;
    size_t size;
};

shore_status read_file(void *instance, shore_importer *importer);

/* Adds the attributes of a variable, or for NC_GLOBAL those of the group, to `metadata`. */
shore_status read_attributes(const struct source *source, int group, int variable, const char *owner, json_t *metadata);

#endif
