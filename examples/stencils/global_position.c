/* Where a particle is along one axis of the whole simulation, from where it is in its cell and its domain. */
#include <shore/stencil.h>

SHORE_INPUT(float, offset); /* from -1 to 1 */
SHORE_INPUT(int32_t, cell); /* x runs fastest, and each axis has a ghost cell at both ends */
SHORE_INPUT(int32_t, domain);

/* By domain and axis. */
SHORE_TABLE(int32_t, counts, 2);
SHORE_TABLE(float, sizes, 2);
SHORE_TABLE(float, corners, 2);

SHORE_PARAMETER(axis);

/* Particles come domain by domain, so each thread keeps what it knows of the last. */
static int32_t known = -1;
static int32_t stride, count;
static float size, corner;

SHORE_STENCIL(float)
{
    int axis = (int)SHORE_GIVEN(axis);

    if (SHORE_AT(domain) != known) {
        known = SHORE_AT(domain);
        stride = 1;
        for (int faster = 0; faster < axis; faster++)
            stride *= SHORE_LOOKUP(counts, known, faster) + 2;
        count = SHORE_LOOKUP(counts, known, axis) + 2;
        size = SHORE_LOOKUP(sizes, known, axis);
        corner = SHORE_LOOKUP(corners, known, axis);
    }

    int32_t index = SHORE_AT(cell) / stride % count;
    return ((float)index + (SHORE_AT(offset) - 1) / 2) * size + corner;
}
