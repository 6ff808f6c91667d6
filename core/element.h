/* Turns a JSON value into one element of a datatype, as `fill` and typed attributes write it. */
#ifndef SHORE_CORE_ELEMENT_H
#define SHORE_CORE_ELEMENT_H

#include <shore/builtin/services.h>

/* As shore_core's `parse_element`. */
shore_status element_parse(shore_arena *arena, json_t *value, shore_datatype datatype, shore_element *element);

#endif
