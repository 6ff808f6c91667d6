/* Hilbert's curve through a grid. It visits the corners of each cube in Gray code, turned and mirrored so that it
 * leaves one cube where it enters the next. The terms are those of Hamilton, "Compact Hilbert Indices" (2006). */
#include "hilbert.h"

#include <shore/extent.h>

static uint32_t rotate_right(uint32_t bits, uint32_t by, uint32_t width)
{
    by %= width;
    return (bits >> by | bits << (width - by)) & ((1U << width) - 1);
}

static uint32_t gray_code(uint32_t number)
{
    return number ^ number >> 1;
}

static uint32_t number_of_code(uint32_t code)
{
    uint32_t number = 0;

    for (; code; code >>= 1)
        number ^= code;
    return number;
}

/* The corner at which the curve enters the sub-cube with this number, and the axis along which it crosses it. */
static uint32_t entry_of(uint32_t number)
{
    return number == 0 ? 0 : gray_code((number - 1) & ~1U);
}

static uint32_t direction_of(uint32_t number)
{
    return number == 0 ? 0 : (uint32_t)__builtin_ctz(~(number % 2 ? number : number - 1));
}

uint64_t hilbert_rank(const uint64_t *position, const uint64_t *counts, uint32_t axes)
{
    uint64_t kept[SHORE_COLUMN_AXES];
    uint32_t width = 0;
    uint32_t depth = 0;

    for (uint32_t axis = 0; axis < axes; axis++) {
        if (counts[axis] > 1)
            kept[width++] = position[axis];
        while (UINT64_C(1) << depth < counts[axis])
            depth++;
    }

    uint64_t rank = 0;
    uint32_t entry = 0;
    uint32_t direction = 0;
    while (width > 0 && depth-- > 0) {
        uint32_t corner = 0;
        for (uint32_t axis = 0; axis < width; axis++)
            corner |= (uint32_t)(kept[axis] >> depth & 1) << axis;

        uint32_t number = number_of_code(rotate_right(corner ^ entry, direction + 1, width));
        rank = rank << width | number;
        entry ^= rotate_right(entry_of(number), width - (direction + 1) % width, width);
        direction = (direction + direction_of(number) + 1) % width;
    }
    return rank;
}
