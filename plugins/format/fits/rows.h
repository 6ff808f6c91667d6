/* Converts between the rows of an HDU and records, and moves them from and to the file. */
#ifndef SHORE_FITS_ROWS_H
#define SHORE_FITS_ROWS_H

#include "layout.h"

struct rows {
    const struct file *file;
    struct layout *layout;
    uint64_t start;     /* of the data in the file */
    char *cells;        /* import: what the last box has in the heap; the owner frees it */
    uint64_t heap_size; /* export: so far */
};

/* These are shore_box_functions, for a `struct rows`. */
shore_status rows_read(void *context, const shore_box *box, void *records);
shore_status rows_write(void *context, const shore_box *box, void *records);

/* Converts what can be converted in place, in records that hold rows. */
void rows_unpack(const struct layout *layout, char *records, uint64_t count);

#endif
