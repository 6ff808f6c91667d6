/* Some indices of an axis of a source, as a source. Those of a set are read in spans, with the short gaps in them. */
#include "pick.h"

#include <sys/param.h>

#include "../arena.h"
#include "../error.h"
#include "../extent/box.h"
#include "../extent/checksum.h"

#define LARGEST_SPAN SHORE_MIB(1)

struct picked {
    shore_source source; /* first */
    const shore_source *input;
    uint32_t axis;
    shore_pick pick;
};

/* A read of the indices of a set. The region is `outer` times those indices times `inner` elements. */
struct picking {
    const struct picked *picked;
    shore_range region[SHORE_COLUMN_AXES]; /* in the input */
    uint64_t outer;
    uint64_t count;
    uint64_t inner;
    const uint64_t *indices;
    shore_cells *cells;
};

static shore_status read_range(const shore_source *source, const shore_range *positions, shore_cells *cells)
{
    const struct picked *picked = (const struct picked *)source;
    shore_range region[SHORE_COLUMN_AXES];

    memcpy(region, positions, (1 + source->layout.ndim) * sizeof *region);
    region[picked->axis] = range_select(picked->pick.range, positions[picked->axis]);
    return picked->input->read(picked->input, region, cells);
}

/* Returns its length. */
static uint64_t aim_at_span(struct picking *picking, uint64_t first, uint64_t count)
{
    const uint64_t *indices = picking->indices + first;

    picking->region[picking->picked->axis] = (shore_range){indices[0], indices[count - 1] - indices[0] + 1, 1};
    return indices[count - 1] - indices[0] + 1;
}

static shore_status pick_span(struct picking *picking, uint64_t first, uint64_t count)
{
    const shore_source *input = picking->picked->input;
    const uint64_t *indices = picking->indices + first;
    uint64_t length = aim_at_span(picking, first, count);
    size_t size = picking->inner * input->element_size;
    char *target = (char *)picking->cells->data + first * size;

    if (length == count && (picking->outer == 1 || count == picking->count))
        return shore_read_region(input, picking->region, target);

    SHORE_AUTO_FREE char *span = malloc(picking->outer * length * size);
    shore_status status = span ? shore_read_region(input, picking->region, span) : fail_memory();
    for (uint64_t outer = 0; status == SHORE_OK && outer < picking->outer; outer++) {
        for (uint64_t i = 0; i < count; i++)
            memcpy(target + (outer * picking->count + i) * size,
                   span + (outer * length + indices[i] - indices[0]) * size, size);
    }
    return status;
}

static shore_status pick_fixed(struct picking *picking, bool over_gaps)
{
    const uint64_t *indices = picking->indices;
    uint64_t size = picking->inner * picking->picked->source.element_size;
    uint64_t widest_step = 1 + (over_gaps ? CHECKSUM_BLOCK_SIZE / size : 0);
    uint64_t longest = LARGEST_SPAN / (picking->outer * size);
    shore_status status = SHORE_OK;

    for (uint64_t first = 0, end = 1; status == SHORE_OK && first < picking->count; first = end++) {
        while (end < picking->count &&
               (indices[end] - indices[first] == end - first ||
                (indices[end] - indices[end - 1] <= widest_step && indices[end] - indices[first] < longest)))
            end++;
        status = pick_span(picking, first, end - first);
    }

    /* What lies between them need not be written. */
    return status == SHORE_UNWRITTEN && over_gaps ? pick_fixed(picking, false) : status;
}

/* The elements that are picked close up within the span. */
static shore_status pick_variable(struct picking *picking)
{
    const shore_source *input = picking->picked->input;
    uint64_t length = aim_at_span(picking, 0, picking->count);
    shore_cells span = shore_cells_of(input, picking->region, NULL);
    uint64_t size = 0;

    shore_status status = input->read(input, picking->region, &span);
    if (status != SHORE_OK)
        return status;

    uint64_t *offset = span.offsets;
    for (uint64_t slab = 0; slab < picking->outer * picking->count; slab++) {
        uint64_t index = slab / picking->count * length + picking->indices[slab % picking->count] - picking->indices[0];
        const uint64_t *from = span.offsets + index * picking->inner;
        uint64_t start = from[0];
        uint64_t end = from[picking->inner];

        for (uint64_t element = 0; element < picking->inner; element++)
            *offset++ = size + from[element] - start;
        if (end > start)
            memmove((char *)span.data + size, (char *)span.data + start, end - start);
        size += end - start;
    }
    *offset = picking->cells->size = size;
    picking->cells->data = span.data;
    picking->cells->offsets = span.offsets;
    return SHORE_OK;
}

static shore_status read_listed(const shore_source *source, const shore_range *positions, shore_cells *cells)
{
    const struct picked *picked = (const struct picked *)source;
    const shore_row_set *set = picked->pick.set;
    shore_range wanted = positions[picked->axis];
    uint64_t at_once = set && wanted.step == 1 ? wanted.count : 1;

    SHORE_AUTO_FREE uint64_t *indices = malloc(wanted.count * sizeof *indices);
    if (!indices)
        return fail_memory();
    for (uint64_t done = 0; done < wanted.count; done += at_once) {
        uint64_t position = wanted.start + done * wanted.step;

        if (set)
            set->list(set, position, at_once, indices + done);
        else
            indices[done] = picked->pick.range.start + position * picked->pick.range.step;
    }

    struct picking picking = {picked,
                              .outer = shore_box_elements(positions, picked->axis),
                              .count = wanted.count,
                              .inner =
                                  shore_box_elements(positions + picked->axis + 1, source->layout.ndim - picked->axis),
                              .indices = indices,
                              .cells = cells};
    memcpy(picking.region, positions, (1 + source->layout.ndim) * sizeof *positions);
    if (shore_datatype_size(source->layout.datatype) == 0)
        return pick_variable(&picking);

    /* The rows between those of a spread source may be at other daemons. */
    return pick_fixed(&picking, picked->axis > 0 || !source->spread);
}

shore_status pick_labels(shore_task *task, uint32_t axis, shore_pick pick, shore_labels *labels)
{
    shore_coordinate *coordinates =
        arena_duplicate(task->arena, labels->coordinates, labels->coordinate_count * sizeof *coordinates);

    pick.earlier = labels->axes[axis].pick;
    labels->axes[axis].pick = arena_duplicate(task->arena, &pick, sizeof pick);
    labels->coordinates = coordinates;
    shore_status status = coordinates && labels->axes[axis].pick ? SHORE_OK : SHORE_NO_MEMORY;

    for (size_t i = 0; status == SHORE_OK && i < labels->coordinate_count; i++) {
        int own = shore_axis_named(coordinates[i].source, labels->axes[axis].name);
        if (own >= 0)
            status = pick_indices(task, (uint32_t)own, pick, &coordinates[i].source);
    }
    return status;
}

/* A set that is one run is read as a range. */
static shore_pick simplify(shore_pick pick)
{
    uint64_t first = 0;

    if (pick.set && pick.set->count > 0)
        pick.set->list(pick.set, 0, 1, &first);
    if (pick.set && pick.set->before(pick.set, first + pick.set->count) == pick.set->count)
        return (shore_pick){{first, pick.set->count, 1}};
    return pick;
}

shore_status pick_indices(shore_task *task, uint32_t axis, shore_pick pick, const shore_source **source)
{
    const shore_source *input = *source;
    struct picked *picked = arena_allocate(task->arena, sizeof *picked);

    if (!picked)
        return SHORE_NO_MEMORY;
    pick = simplify(pick);
    pick.among = shore_axis_length(input, axis);
    *picked = (struct picked){*input, input, axis, pick};
    picked->source.read = pick.set || shore_datatype_size(input->layout.datatype) == 0 ? read_listed : read_range;
    picked->source.pointwise = false;
    picked->source.parallel &= !pick.set;
    shore_set_axis_length(&picked->source, axis, pick.set ? pick.set->count : pick.range.count);
    *source = &picked->source;
    return pick_labels(task, axis, pick, &picked->source.labels);
}

uint64_t pick_count_before(const shore_pick *pick, uint64_t index)
{
    if (!pick)
        return index;

    index = pick_count_before(pick->earlier, index);
    if (pick->set)
        return pick->set->before(pick->set, index);
    return index <= pick->range.start ? 0
                                      : MIN(howmany(index - pick->range.start, pick->range.step), pick->range.count);
}
