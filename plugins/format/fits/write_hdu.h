/* Writes some columns as one HDU. */
#ifndef SHORE_FITS_WRITE_HDU_H
#define SHORE_FITS_WRITE_HDU_H

#include "structure.h"

struct target {
    struct file file;
    shore_exporter *exporter;
    uint64_t size;  /* of the HDUs so far */
    json_t *sealed; /* the numbers of those that need checksums */
};

struct hdu {
    enum hdu_kind kind;
    const char *name;   /* for EXTNAME and warnings */
    json_t *attributes; /* or NULL */
    json_t *details;    /* or NULL */
    const struct column *columns;
    size_t count;
};

/* The kind must hold the columns, and suit the HDU's place in the file. */
shore_status write_hdu(struct target *target, const struct hdu *hdu);

#endif
