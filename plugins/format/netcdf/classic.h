/* Checks a file of the classic formats, of which netCDF-C would read the missing end as zeros. */
#ifndef SHORE_NETCDF_CLASSIC_H
#define SHORE_NETCDF_CLASSIC_H

#include <shore/format.h>

/* 1, 2 or 5; 0 for any other file. */
int classic_version(const shore_file *file);

/* Fails unless the file holds all that its header describes. */
shore_status classic_check(const shore_host *host, const shore_file *file);

#endif
