/* What import and export both need around netCDF-C: its errors, paths, kinds of file and cache. */
#ifndef SHORE_NETCDF_LIBRARY_H
#define SHORE_NETCDF_LIBRARY_H

#include <netcdf.h>

#include <shore/format.h>

/* SHORE_OK for NC_NOERR. Otherwise it fails with "cannot ACTION NAME" and the cause. */
shore_status library_check(const shore_host *host, int error, const char *action, const char *name);

struct library_path {
    char text[32];
};

/* A path for the file that netCDF-C can neither take for a URL nor rewrite. */
struct library_path library_path(const shore_file *file);

/* The path of a member of a group, which the caller frees; NULL if memory ran out. */
char *library_join(const char *group, const char *name);

/* The word for a format of nc_inq_format, and the mode that creates one. An unknown word means netCDF-4. */
const char *library_kind_name(int format);
int library_kind_mode(const char *name);

/* Has netCDF-C keep one chunk of a variable, of any size, so that a chunk that is larger than a box is packed or
 * unpacked only once; or has it keep none, which gives that memory back. Returns netCDF's status. */
int library_cache_chunk(int group, int variable, bool keep);

#endif
