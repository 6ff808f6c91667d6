/* The average of each element of a cube and its six neighbours. */
#include <shore/stencil.h>

SHORE_INPUT(float, a, 1, 1, 1);

SHORE_STENCIL(float)
{
    float plane = SHORE_AT(a, 0, 0, 0) + SHORE_AT(a, 0, -1, 0) + SHORE_AT(a, 0, 1, 0) + SHORE_AT(a, 0, 0, -1) +
                  SHORE_AT(a, 0, 0, 1);

    return (plane + SHORE_AT(a, -1, 0, 0) + SHORE_AT(a, 1, 0, 0)) / 7;
}
