/* Reverses the byte order of a field's elements. */
#include "byte_order.h"

#include <byteswap.h>

#include "array/elements.h"

static inline void swap_units(char *data, size_t size, size_t unit)
{
    for (char *next = data; next < data + size; next += unit) {
        uint64_t value = 0;
        memcpy(&value, next, unit);
        value = bswap_64(value);
        memcpy(next, (char *)&value + sizeof value - unit, unit);
    }
}

void byte_order_swap(const struct field *field, char *data, size_t size)
{
    size_t unit = is_complex(field->datatype) ? field->width / 2 : field->width;

    if (is_variable(field->datatype))
        unit = field->encoding == ENCODING_UCS4 ? sizeof(wchar_t) : 1;

    /* A constant unit turns the loop's body into one instruction. */
    if (unit == 2)
        swap_units(data, size, 2);
    else if (unit == 4)
        swap_units(data, size, 4);
    else if (unit == 8)
        swap_units(data, size, 8);
}
