/* Finds out whether a FITS file is whole, and seals the HDUs of one that was written. */
#ifndef SHORE_FITS_INTEGRITY_H
#define SHORE_FITS_INTEGRITY_H

#include "file.h"

/* Fails if the present HDU is cut short, or if its checksums show damage. *sealed tells whether it has checksums that
 * hold. *is_last tells whether no other follows. */
shore_status integrity_check(const struct file *file, shore_importer *importer, json_t *values, bool *sealed,
                             bool *is_last);

/* Brings the checksums of the HDUs with these numbers up to date. */
shore_status integrity_seal(struct file *file, json_t *numbers);

#endif
