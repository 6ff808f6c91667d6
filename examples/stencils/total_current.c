/* One component of the total current: that of the electrons, and that of the ions. */
#include <shore/stencil.h>

SHORE_INPUT(float, electrons);
SHORE_INPUT(float, ions);

SHORE_STENCIL(float)
{
    return SHORE_AT(electrons) + SHORE_AT(ions);
}
