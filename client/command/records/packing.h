/* What the numbers of a column stand for, by the attributes of the CF conventions. */
#ifndef SHORE_COMMAND_RECORDS_PACKING_H
#define SHORE_COMMAND_RECORDS_PACKING_H

#include "array/elements.h"
#include "core/error.h"

/* The descriptions are those of a query of a column. */

/* The attributes that bound the valid values, then NULL. */
extern const char *const packing_range_keys[];

/* Has each value stand for itself * scale + offset. False if memory ran out. */
bool packing_rescale(json_t *description, double scale, double offset);

/* Whether the same bits mean the same value in both columns. */
bool packing_is_same(json_t *one, json_t *other);

/* The narrowest float that holds all its values, to within half a step of its packing; 0 if none does.
 * Of 64-bit integers, float64 holds only those below 2^53. */
shore_datatype packing_float(json_t *description);

/* A new description: of the column as floats that need no unpacking, with NaN for what is missing. */
json_t *packing_unpacked(json_t *description, shore_datatype datatype);

/* Fills `values`, whose datatype is a float, with what the column's elements stand for. */
shore_status packing_unpack(json_t *description, const struct elements *stored, struct elements *values);

#endif
