/* Works out the keywords that give an HDU the structure to hold some columns. */
#ifndef SHORE_FITS_STRUCTURE_H
#define SHORE_FITS_STRUCTURE_H

#include "layout.h"

/* A column that is being exported. The pointers are borrowed. */
struct column {
    const char *name;
    json_t *leaf;
    json_t *attributes;
    shore_datatype datatype;
    uint32_t rank; /* at least 1 */
    uint64_t shape[SHORE_MAX_AXES];
    size_t text_width; /* of its longest string */
};

bool column_is_text(const struct column *column);

bool structure_holds(enum hdu_kind kind, const struct column *columns, size_t count);

/* Adds the keywords to `values`, which is empty, and sets *leading to the number that must come first. `kept` are the
 * values that the header came with. */
shore_status structure_describe(const struct file *file, enum hdu_kind kind, const struct column *columns, size_t count,
                                json_t *kept, json_t *values, size_t *leading);

#endif
