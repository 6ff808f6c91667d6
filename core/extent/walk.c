/* Maps elements from one array to another. */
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

void walk_between(struct walk *walk, uint32_t axes, const shore_range *shared, const shore_range *source,
                  const shore_range *target)
{
    uint64_t source_unit = 1;
    uint64_t target_unit = 1;

    walk->elements = walk->stretch = walk->source_end = 1;
    walk->widest_gap = walk->source = walk->target = walk->depth = 0;
    for (uint32_t axis = axes; axis-- > 0;) {
        add_axis(walk, range_locate(shared[axis], source[axis]), source_unit, range_locate(shared[axis], target[axis]),
                 target_unit);
        source_unit *= source[axis].count;
        target_unit *= target[axis].count;
    }
}

bool walk_begin(struct walk *walk, const shore_piece *piece, const shore_range *within, const shore_range *wanted)
{
    const shore_placement *placement = piece->placement;
    const shore_extent *extent = placement->extent;
    shore_range source[SHORE_COLUMN_AXES];
    shore_range target[SHORE_COLUMN_AXES];
    shore_range shared[SHORE_COLUMN_AXES];

    region_make(within ? within[0] : (shore_range){0, extent->rows, 1}, within ? within + 1 : extent->box, extent->ndim,
                source);
    region_make(wanted[0], wanted + 1, extent->ndim, target);

    /* Both number their rows alike once each has the other's offset. */
    source[0].start += placement->row;
    target[0].start += placement->skip;
    shore_range rows = {piece->run.row + placement->skip, piece->run.rows, 1};

    for (uint32_t axis = 0; axis <= extent->ndim; axis++) {
        shared[axis] = range_intersect(axis == 0 ? range_intersect(source[0], rows) : source[axis], target[axis]);
        if (shared[axis].count == 0)
            return false;
    }
    walk_between(walk, 1 + extent->ndim, shared, source, target);
    return true;
}

/* Copies the stretches along the innermost axis. With a constant size, each is one move. */
static inline void copy_line(const struct walk_axis *line, size_t element_size, size_t size, const char *source,
                             char *target)
{
    size_t source_stride = line->source_stride * element_size;
    size_t target_stride = line->target_stride * element_size;

    for (uint64_t left = line->count; left > 0; left--, source += source_stride, target += target_stride)
        memcpy(target, source, size);
}

void walk_copy(struct walk *walk, size_t element_size, const void *source, void *target)
{
    struct walk_axis line = walk->depth > 0 ? walk->axes[0] : (struct walk_axis){.count = 1};
    size_t size = walk->stretch * element_size;

    walk->axes[0].count = 1;
    for (uint64_t done = 0; done < walk->elements; done += walk->stretch * line.count, walk_next(walk)) {
        const char *from = (const char *)source + walk->source * element_size;
        char *to = (char *)target + walk->target * element_size;

        if (size == sizeof(uint8_t))
            copy_line(&line, element_size, sizeof(uint8_t), from, to);
        else if (size == sizeof(uint16_t))
            copy_line(&line, element_size, sizeof(uint16_t), from, to);
        else if (size == sizeof(uint32_t))
            copy_line(&line, element_size, sizeof(uint32_t), from, to);
        else if (size == sizeof(uint64_t))
            copy_line(&line, element_size, sizeof(uint64_t), from, to);
        else
            copy_line(&line, element_size, size, from, to);
    }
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
