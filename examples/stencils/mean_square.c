/* The mean square of a vector's length. Its root is the RMS. */
#include <shore/stencil.h>

SHORE_INPUT(float, x);
SHORE_INPUT(float, y);
SHORE_INPUT(float, z);

SHORE_REDUCTION(SHORE_MEAN, 1)
{
    SHORE_TOTAL(0) += SHORE_AT(x) * SHORE_AT(x) + SHORE_AT(y) * SHORE_AT(y) + SHORE_AT(z) * SHORE_AT(z);
}
