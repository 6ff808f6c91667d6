/* Copies elements between a strided array and packed C order, in blocks that fit the cache whatever the strides. */
#include "strided.h"

enum {
    BLOCK_ELEMENTS = 1024
};

struct copy {
    size_t width;
    uint32_t rank;
    uint64_t count[SHORE_MAX_AXES];
    const size_t *to_stride;
    const size_t *from_stride;
};

static inline void copy_elements(const struct copy *copy, uint32_t axis, char *to, const char *from, size_t width)
{
    const size_t to_stride = copy->to_stride[axis];
    const size_t from_stride = copy->from_stride[axis];

    for (uint64_t i = 0, count = copy->count[axis]; i < count; i++)
        memcpy(to + i * to_stride, from + i * from_stride, width);
}

/* A constant width turns memcpy into one instruction. */
static void copy_run(const struct copy *copy, uint32_t axis, char *to, const char *from)
{
    switch (copy->width) {
    case 1:
        copy_elements(copy, axis, to, from, 1);
        break;
    case 2:
        copy_elements(copy, axis, to, from, 2);
        break;
    case 4:
        copy_elements(copy, axis, to, from, 4);
        break;
    case 8:
        copy_elements(copy, axis, to, from, 8);
        break;
    default:
        copy_elements(copy, axis, to, from, copy->width);
    }
}

/* Halves the longest axis until the block is small, and then copies runs along that axis. */
static void copy_block(struct copy *copy, char *to, const char *from)
{
    uint64_t elements = 1;
    uint32_t longest = 0;
    uint32_t other = 0;

    for (uint32_t axis = 0; axis < copy->rank; axis++) {
        elements *= copy->count[axis];
        longest = copy->count[axis] >= copy->count[longest] ? axis : longest;
    }
    if (elements == copy->count[longest]) {
        copy_run(copy, longest, to, from);
        return;
    }
    while (other == longest || copy->count[other] == 1)
        other++;

    uint32_t axis = elements > BLOCK_ELEMENTS ? longest : other;
    uint64_t length = copy->count[axis];
    uint64_t step = elements > BLOCK_ELEMENTS ? (length + 1) / 2 : 1;
    for (uint64_t start = 0; start < length; start += step) {
        copy->count[axis] = length - start < step ? length - start : step;
        copy_block(copy, to + start * copy->to_stride[axis], from + start * copy->from_stride[axis]);
    }
    copy->count[axis] = length;
}

static void packed_strides(const struct strided *array, size_t *strides)
{
    size_t stride = array->width;

    for (uint32_t axis = array->rank; axis-- > 0; stride *= array->count[axis])
        strides[axis] = stride;
}

bool strided_is_packed(const struct strided *array)
{
    size_t packed[SHORE_MAX_AXES];

    packed_strides(array, packed);
    for (uint32_t axis = 0; axis < array->rank; axis++) {
        if (array->count[axis] > 1 && array->stride[axis] != packed[axis])
            return false;
    }
    return true;
}

static void copy_array(const struct strided *array, char *to, const char *from, bool to_packed)
{
    size_t packed[SHORE_MAX_AXES] = {0};
    struct copy copy = {array->width, array->rank, .to_stride = to_packed ? packed : array->stride,
                        .from_stride = to_packed ? array->stride : packed};

    packed_strides(array, packed);
    memcpy(copy.count, array->count, sizeof copy.count);
    if (shore_product(copy.count, copy.rank) > 0)
        copy_block(&copy, to, from);
}

void strided_gather(const struct strided *array, void *packed)
{
    copy_array(array, packed, array->first, true);
}

void strided_scatter(const struct strided *array, const void *packed)
{
    copy_array(array, array->first, packed, false);
}
