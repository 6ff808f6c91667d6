/* Works out from the values of a header how its data is laid out, as rows of fields.
 *
 * The row of an image is one pixel, and that of random groups one group. A record is a row, followed by those fields
 * that need another form in memory: bits, and arrays of variable length. */
#ifndef SHORE_FITS_LAYOUT_H
#define SHORE_FITS_LAYOUT_H

#include "cards.h"

enum hdu_kind {
    KIND_IMAGE,
    KIND_TABLE,
    KIND_GROUPS,
};

/* A type of element, by its letter in TFORM. */
struct code {
    char letter;
    int bitpix; /* 0 if no image can have it */
    size_t width;
    shore_datatype datatype;
    shore_datatype shifted; /* what it stands for with the offset `shift`, or 0 */
    double shift;
};

struct field {
    const struct code *code;
    char descriptor; /* 'P' or 'Q' if the elements lie in the heap */
    char prefix;     /* of its keywords: 'T' or 'P', followed by `index`, or 'B' for an array's, whose index is 0 */
    size_t index;
    bool is_shifted; /* its sign bit is inverted */
    uint64_t count;  /* of elements in a row */
    size_t text_width;
    uint32_t rank; /* of its values in a row */
    uint64_t shape[SHORE_MAX_AXES];
    size_t row_offset;
    size_t record_offset;
    uint64_t longest; /* export: the most elements that a row has in the heap */
};

struct layout {
    enum hdu_kind kind;
    uint32_t rank; /* of the array of rows */
    uint64_t shape[SHORE_MAX_AXES];
    struct field *fields;
    size_t count;
    size_t row_size;
    size_t record_size;
    uint64_t heap_offset; /* from the start of the data */
    uint64_t data_size;
    bool is_decoded; /* CFITSIO hands over the rows, in the host's byte order */
};

#define AUTO_LAYOUT __attribute__((cleanup(layout_clear))) struct layout

const char *kind_name(enum hdu_kind kind);

/* The code that stores a datatype of fixed size, shifted or not; NULL for strings and bytes. */
const struct code *code_for(shore_datatype datatype);

/* Sets the field's code, descriptor, count and shape. False if TFORM makes no sense; such a TDIM is ignored. */
bool field_parse(struct field *field, const char *tform, const char *tdim);

/* A new leaf of a type, which lacks its name. NULL if memory ran out. */
json_t *field_leaf(const struct layout *layout, const struct field *field);

/* The layout starts zeroed. */
shore_status layout_init(struct layout *layout, const struct file *file, json_t *values);
void layout_clear(struct layout *layout);

#endif
