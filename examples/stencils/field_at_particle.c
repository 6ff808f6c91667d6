/* A field that lies on the mesh's edges along x, interpolated to a particle from the four edges of its cell. */
#include <shore/stencil.h>

SHORE_INPUT(float, x);
SHORE_INPUT(float, y);
SHORE_INPUT(float, z);
SHORE_TABLE(float, field, 3);
SHORE_PARAMETER(spacing);

SHORE_STENCIL(float)
{
    float spacing = (float)SHORE_GIVEN(spacing);
    int64_t i = (int64_t)floor(SHORE_AT(x) / spacing);
    int64_t j = (int64_t)floor(SHORE_AT(y) / spacing);
    int64_t k = (int64_t)floor(SHORE_AT(z) / spacing);
    float up = SHORE_AT(y) / spacing - (float)j;
    float far = SHORE_AT(z) / spacing - (float)k;

    return (1 - up) * ((1 - far) * SHORE_LOOKUP(field, i, j, k) + far * SHORE_LOOKUP(field, i, j, k + 1)) +
           up * ((1 - far) * SHORE_LOOKUP(field, i, j + 1, k) + far * SHORE_LOOKUP(field, i, j + 1, k + 1));
}
