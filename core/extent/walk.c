/* Maps the elements of a piece from its extent to a get's result. */
#include "walk.h"

#include <sys/param.h>

#include "box.h"

/* Adds the next axis outwards. `from` and `to` are positions along it; the units are the elements in one position. */
static void add_axis(struct walk *walk, shore_range from, uint64_t source_unit, shore_range to, uint64_t target_unit)
{
    struct walk_axis axis = {from.count, 0, from.step * source_unit, to.step * target_unit};
    uint64_t span = walk->source_end - walk->source;

    walk->source += from.start * source_unit;
    walk->target += to.start * target_unit;
    walk->source_end = walk->source + span + (axis.count - 1) * axis.source_stride;
    walk->elements *= axis.count;
    if (axis.count == 1)
        return;

    if (walk->depth == 0 && axis.source_stride == walk->stretch && axis.target_stride == walk->stretch) {
        walk->stretch *= axis.count;
        return;
    }
    walk->widest_gap = MAX(walk->widest_gap, axis.source_stride - span);
    walk->axes[walk->depth++] = axis;
}

void walk_begin(struct walk *walk, const shore_piece *piece, shore_run run, const shore_range *box)
{
    const shore_placement *placement = piece->placement;
    const shore_extent *extent = placement->extent;
    uint64_t source_unit = 1;
    uint64_t target_unit = 1;

    *walk = (struct walk){.elements = 1, .stretch = 1, .source_end = 1};
    for (uint32_t axis = extent->ndim; axis-- > 0;) {
        shore_range shared = range_intersect(extent->box[axis], box[axis]);
        add_axis(walk, range_locate(shared, extent->box[axis]), source_unit, range_locate(shared, box[axis]),
                 target_unit);
        source_unit *= extent->box[axis].count;
        target_unit *= box[axis].count;
    }

    shore_range from = {placement->skip + piece->run.row - placement->row, piece->run.rows, 1};
    shore_range to = {piece->run.row - run.row, piece->run.rows, 1};
    add_axis(walk, from, source_unit, to, target_unit);
}

void walk_skip(struct walk *walk, uint64_t stretches)
{
    for (struct walk_axis *axis = walk->axes; axis < walk->axes + walk->depth; axis++) {
        axis->index = stretches % axis->count;
        stretches /= axis->count;
        walk->source += axis->index * axis->source_stride;
        walk->target += axis->index * axis->target_stride;
    }
}
