/* Turns a field of a file's records into the elements of a column. */
#ifndef SHORE_COMMAND_RECORDS_DECODE_H
#define SHORE_COMMAND_RECORDS_DECODE_H

#include "array/elements.h"
#include "record.h"

/* May change the records, and may borrow from them. Strings that are not all UTF-8 come out as bytes. */
shore_status decode(const struct field *field, const struct strided *source, struct elements *elements);

#endif
