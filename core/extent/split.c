/* Cuts a region into parts of about equal size. */
#include "split.h"

#include <assert.h>
#include <sys/param.h>

#include "box.h"

struct split split_region(const shore_range *region, uint32_t axes, const uint64_t *grain, uint64_t most_elements,
                          unsigned lanes)
{
    struct split split = {.axes = axes};
    uint64_t grain_elements = 1;
    uint64_t inner = 1;
    uint64_t outer = 1;

    for (uint32_t axis = 0; axis < axes; axis++) {
        split.region[axis] = region[axis];
        split.grain[axis] = grain ? MAX(MIN(grain[axis], region[axis].count), 1) : 1;
        split.counts[axis] = howmany(region[axis].count, split.grain[axis]);
        assert(split.counts[axis] > 0);
        grain_elements *= split.grain[axis];
        inner *= axis > 0 ? split.counts[axis] : 1;
    }

    bool fits = shore_box_elements(region, axes) <= most_elements;
    uint64_t most = fits ? inner * split.counts[0] : MAX(most_elements / grain_elements, 1);
    while (split.axis + 1 < axes && (inner > most || (lanes > 1 && outer * split.counts[split.axis] == 1))) {
        outer *= split.counts[split.axis++];
        inner /= split.counts[split.axis];
    }

    uint64_t count = split.counts[split.axis];
    assert(inner > 0 && most / inner > 0);
    split.cuts = howmany(count, most / inner);
    if (outer == 1)
        split.cuts = MIN(roundup(split.cuts, lanes), count);
    split.parts = outer * split.cuts;
    return split;
}

/* `grains` are those of the part on this axis, which is the next after those that it has. */
static void add_axis(struct part *part, const struct split *split, uint32_t axis, shore_run grains)
{
    uint64_t length = split->region[axis].count;
    uint64_t start = grains.row * split->grain[axis];
    uint64_t count = MIN(grains.rows * split->grain[axis], length - start);

    part->positions[axis] = (shore_range){start, count, 1};
    part->region[axis] = range_select(split->region[axis], part->positions[axis]);
    part->contiguous &= part->elements == 1 || count == length;
    part->first_element = part->first_element * length + start;
    part->elements *= count;
}

struct part split_part(const struct split *split, size_t index)
{
    shore_run grains[SHORE_COLUMN_AXES];
    struct part part = {.elements = 1, .contiguous = true};
    uint64_t count = split->counts[split->axis];
    uint64_t cut = index % split->cuts;
    uint64_t outer = index / split->cuts;

    /* The first few parts are longer by one. */
    uint64_t longer = count % split->cuts;
    grains[split->axis] =
        (shore_run){cut * (count / split->cuts) + MIN(cut, longer), count / split->cuts + (cut < longer)};
    for (uint32_t axis = split->axis; axis-- > 0; outer /= split->counts[axis])
        grains[axis] = (shore_run){outer % split->counts[axis], 1};

    for (uint32_t axis = 0; axis < split->axes; axis++)
        add_axis(&part, split, axis, axis > split->axis ? (shore_run){0, split->counts[axis]} : grains[axis]);
    return part;
}
