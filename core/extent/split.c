/* Cuts rows of a box into parts of about equal size, each contiguous in memory. */
#include "split.h"

#include <sys/param.h>

#include "box.h"

struct split split_rows(uint64_t rows, const shore_range *box, uint32_t ndim, uint64_t most_elements, unsigned lanes)
{
    struct split split = {.ndim = ndim, .counts = {rows}, .inner = shore_box_elements(box, ndim)};
    uint64_t outer = 1;

    for (uint32_t axis = 0; axis < ndim; axis++)
        split.counts[1 + axis] = box[axis].count;
    while (split.axis < ndim && (split.inner > most_elements || (lanes > 1 && outer * split.counts[split.axis] == 1))) {
        outer *= split.counts[split.axis++];
        split.inner /= split.counts[split.axis];
    }

    uint64_t count = split.counts[split.axis];
    split.cuts = howmany(count, most_elements / split.inner);
    if (outer == 1)
        split.cuts = MIN(roundup(split.cuts, lanes), count);
    split.parts = outer * split.cuts;
    return split;
}

struct part split_part(const struct split *split, size_t index)
{
    shore_range ranges[1 + SHORE_MAX_DIMS];
    uint64_t count = split->counts[split->axis];
    uint64_t cut = index % split->cuts;
    uint64_t outer = index / split->cuts;

    /* The first few parts are longer by one. */
    uint64_t longer = count % split->cuts;
    uint64_t start = cut * (count / split->cuts) + MIN(cut, longer);
    uint64_t length = count / split->cuts + (cut < longer);
    struct part part = {.first_element = (outer * count + start) * split->inner, .elements = length * split->inner};

    for (uint32_t axis = 0; axis <= split->ndim; axis++)
        ranges[axis] = (shore_range){0, split->counts[axis], 1};
    ranges[split->axis] = (shore_range){start, length, 1};
    for (uint32_t axis = split->axis; axis-- > 0; outer /= split->counts[axis])
        ranges[axis] = (shore_range){outer % split->counts[axis], 1, 1};

    part.run = (shore_run){ranges[0].start, ranges[0].count};
    memcpy(part.positions, ranges + 1, split->ndim * sizeof *ranges);
    return part;
}

void part_select(const struct part *part, const shore_range *box, uint32_t ndim, shore_range *selected)
{
    for (uint32_t axis = 0; axis < ndim; axis++)
        selected[axis] = range_select(box[axis], part->positions[axis]);
}
