/* Copies a block into a large result with stores that pass the caches by. So the result is not read before it is
 * written, and does not push the windows out. */
#include "outflow.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#define SMALLEST_RESULT SHORE_MIB(32)
#define SHORTEST_STRETCH SHORE_KIB(2)

static void copy_stretch(const char *from, char *to, size_t size)
{
#ifdef __SSE2__
    size_t done = -(uintptr_t)to % sizeof(__m128i);

    memcpy(to, from, done);
    for (; done + sizeof(__m128i) <= size; done += sizeof(__m128i))
        _mm_stream_si128((__m128i *)(to + done), _mm_loadu_si128((const __m128i *)(from + done)));
    memcpy(to + done, from + done, size - done);
    _mm_sfence();
#else
    memcpy(to, from, size);
#endif
}

/* Where an element of the box lies in the region. */
static uint64_t locate(uint32_t axes, const shore_range *box, const shore_range *region, uint64_t element)
{
    uint64_t place = 0;

    for (uint64_t axis = axes, stride = 1; axis-- > 0; stride *= region[axis].count) {
        place += (box[axis].start - region[axis].start + element % box[axis].count) * stride;
        element /= box[axis].count;
    }
    return place;
}

bool outflow_copy(uint32_t axes, size_t element_size, const shore_range *box, const void *source,
                  const shore_range *region, void *target)
{
    uint64_t elements = shore_box_elements(box, axes);
    uint64_t stretch = 1;

    for (uint32_t axis = 0; axis < axes; axis++) {
        if (region[axis].step != 1)
            return false;
        stretch = box[axis].count * (box[axis].count == region[axis].count ? stretch : 1);
    }
    if (shore_box_elements(region, axes) * element_size < SMALLEST_RESULT || stretch * element_size < SHORTEST_STRETCH)
        return false;

    for (uint64_t done = 0; done < elements; done += stretch)
        copy_stretch((const char *)source + done * element_size,
                     (char *)target + locate(axes, box, region, done) * element_size, stretch * element_size);
    return true;
}
