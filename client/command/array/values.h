/* Converts between elements and JSON, as docs/api.md lays down for typed attributes. */
#ifndef SHORE_COMMAND_ARRAY_VALUES_H
#define SHORE_COMMAND_ARRAY_VALUES_H

#include <shore/builtin/placement.h>
#include <shore/extent.h>
#include <shore/format.h>

#include "elements.h"

/* A float32 or float64, or one part of a complex number. */
double value_real(const struct elements *elements, uint64_t index, unsigned part);

/* New values; NULL if memory ran out or a string is not UTF-8. */
json_t *value_of_element(const struct elements *elements, uint64_t index);
json_t *value_of_elements(const struct elements *elements, const uint64_t *shape, uint32_t rank);

/* The datatype that fits all leaves of nested lists, or 0. */
shore_datatype value_datatype(json_t *value);

/* The shape of nested lists of this datatype, going by their first items. */
shore_box value_shape(json_t *value, shore_datatype datatype);

/* Reads nested lists of this shape, or fails. `elements` needs clearing either way. */
shore_status value_parse(json_t *value, shore_datatype datatype, const shore_box *shape, struct elements *elements);

/* The reverse of shore_shape_to_json. */
shore_box shape_from_json(json_t *lengths);

#endif
