/* Sorts the keywords of a header: those of its structure, those that belong to one column, and the object's own.
 *
 * A column's packing, fill value and unit take the names that the CF conventions give them, which xarray knows. Its
 * other keywords, such as TDISP3, lose their index, so they stay right when columns come and go. */
#ifndef SHORE_FITS_KEYWORDS_H
#define SHORE_FITS_KEYWORDS_H

#include "layout.h"

bool keywords_is_structural(const char *keyword);

/* Takes a field's keywords out of `values`, and returns its column's new metadata; NULL if memory ran out. */
json_t *keywords_claim(json_t *values, const struct field *field);

/* Puts them back, and takes what it has used out of a column's `attributes`. `kept` are the values that the header came
 * with. False if memory ran out. */
bool keywords_restore(json_t *values, const struct field *field, json_t *attributes, json_t *kept);

#endif
