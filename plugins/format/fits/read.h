/* Imports a FITS file: its primary HDU as the object, and each extension as a sub-object. */
#ifndef SHORE_FITS_READ_H
#define SHORE_FITS_READ_H

#include <shore/format.h>

shore_status read_file(void *instance, shore_importer *importer);

#endif
