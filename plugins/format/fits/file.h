/* Reaches a FITS file: through CFITSIO, and by offset for data that is stored as plain numbers. */
#ifndef SHORE_FITS_FILE_H
#define SHORE_FITS_FILE_H

#include <fitsio.h>

#include <shore/format.h>

enum {
    BLOCK_SIZE = 2880,
    CARD_SIZE = 80,
    KEYWORD_SIZE = 8,
};

struct file {
    const shore_host *host;
    int descriptor;
    fitsfile *fits; /* between file_open and file_close */
    int number;     /* of the HDU that errors name; 0 is the primary one */
};

shore_status file_open(struct file *file, int mode);
shore_status file_close(struct file *file);

/* SHORE_OK for a status of 0 from CFITSIO. Otherwise it fails with "cannot ACTION HDU N" and the cause. */
shore_status file_check(const struct file *file, int error, const char *action);
shore_status file_out_of_memory(const struct file *file);

shore_status file_read(const struct file *file, uint64_t offset, void *data, size_t size);
shore_status file_write(const struct file *file, uint64_t offset, const void *data, size_t size);

#endif
