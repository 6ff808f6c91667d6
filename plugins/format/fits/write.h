/* Exports an object and its sub-objects as a FITS file. */
#ifndef SHORE_FITS_WRITE_H
#define SHORE_FITS_WRITE_H

#include <shore/format.h>

shore_status write_file(void *instance, shore_exporter *exporter);

#endif
