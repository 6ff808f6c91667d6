/* Arithmetic on strided ranges and boxes. A range of one index always has the step 1, so equal ranges compare equal. */
#include "box.h"

#include <sys/param.h>

static shore_range make_range(uint64_t start, uint64_t count, uint64_t step)
{
    return (shore_range){start, count, count > 1 ? step : 1};
}

static uint64_t last_of(shore_range range)
{
    return range.start + (range.count - 1) * range.step;
}

static uint64_t greatest_common_divisor(uint64_t one, uint64_t other)
{
    while (other != 0) {
        uint64_t rest = one % other;
        one = other;
        other = rest;
    }
    return one;
}

shore_range range_intersect(shore_range one, shore_range other)
{
    const shore_range none = {.step = 1};

    if (one.count == 0 || other.count == 0)
        return none;

    shore_range coarse = one.step >= other.step ? one : other;
    shore_range fine = one.step >= other.step ? other : one;
    uint64_t low = MAX(one.start, other.start);
    uint64_t high = MIN(last_of(one), last_of(other));

    /* Of any `period` successive indices of the coarse range, at most one is in step with the fine range. */
    uint64_t period = fine.step / greatest_common_divisor(coarse.step, fine.step);
    uint64_t index = coarse.start + roundup(low - coarse.start, coarse.step);
    for (uint64_t tried = 0; tried < period && index <= high; tried++, index += coarse.step) {
        if ((index - fine.start) % fine.step == 0)
            return make_range(index, (high - index) / coarse.step / period + 1, coarse.step * period);
    }
    return none;
}

shore_range range_locate(shore_range part, shore_range whole)
{
    return make_range((part.start - whole.start) / whole.step, part.count, part.step / whole.step);
}

shore_range range_select(shore_range whole, shore_range positions)
{
    return make_range(whole.start + positions.start * whole.step, positions.count, positions.step * whole.step);
}

void region_make(shore_range rows, const shore_range *box, uint32_t ndim, shore_range *region)
{
    region[0] = rows;
    for (uint32_t axis = 0; axis < ndim; axis++)
        region[1 + axis] = box[axis];
}

bool box_intersect(const shore_range *box, const shore_range *within, uint32_t ndim, shore_range *in_cell,
                   shore_range *in_within)
{
    for (uint32_t axis = 0; axis < ndim; axis++) {
        in_cell[axis] = range_intersect(box[axis], within[axis]);
        if (in_cell[axis].count == 0)
            return false;
        in_within[axis] = range_locate(in_cell[axis], within[axis]);
    }
    return true;
}
