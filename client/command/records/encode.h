/* Turns the elements of a column into a field of a file's records. */
#ifndef SHORE_COMMAND_RECORDS_ENCODE_H
#define SHORE_COMMAND_RECORDS_ENCODE_H

#include "array/elements.h"
#include "record.h"

/* The records may point into `elements`, which this may rearrange, and which are good for nothing else afterwards. A
 * value that the field's encoding would change is an error. */
shore_status encode(const struct field *field, struct elements *elements, const struct strided *target);

/* The width that the longest of these elements needs in an encoding of fixed width. */
size_t encode_width(enum encoding encoding, const struct elements *elements);

/* A new leaf of a type, which for an encoding of fixed width has room for `longest` bytes. NULL if memory ran out. */
json_t *encode_type(shore_datatype datatype, enum encoding encoding, size_t longest);

#endif
