/* The average of each element and its four neighbours on the last two axes. */
#include <shore/stencil.h>

SHORE_INPUT(float, a, 1, 1);

SHORE_STENCIL(float)
{
    return (SHORE_AT(a, 0, 0) + SHORE_AT(a, -1, 0) + SHORE_AT(a, 1, 0) + SHORE_AT(a, 0, -1) + SHORE_AT(a, 0, 1)) / 5;
}
