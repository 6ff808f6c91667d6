/* The width of a node of a type, as <shore/format.h> describes those. */
#ifndef SHORE_COMMON_TYPE_WIDTH_H
#define SHORE_COMMON_TYPE_WIDTH_H

#include <shore/format.h>

/* In bytes, of one of its elements. */
static inline size_t width_of(json_t *type)
{
    return (size_t)json_integer_value(json_object_get(type, "width"));
}

#endif
