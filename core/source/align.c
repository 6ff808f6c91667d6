/* Gives a source the shape of another. Axes are matched by name if all of its own have one that the other has, and
 * otherwise from the last, as in NumPy. */
#include "align.h"

#include <inttypes.h>

#include "../arena.h"
#include "../error.h"
#include "../store.h"
#include "fetch.h"
#include "labels.h"
#include "pick.h"

/* What is broadcast is read again and again, so it is held in memory. */
#define LARGEST_HELD SHORE_MIB(1024)

struct broadcast {
    shore_source source; /* first */
    const char *held;
    uint64_t strides[SHORE_COLUMN_AXES]; /* in bytes; 0 where it is repeated */
};

static char *copy_along(const struct broadcast *broadcast, const shore_range *region, uint32_t axis, const char *from,
                        char *to)
{
    size_t size = broadcast->source.element_size;
    uint64_t stride = broadcast->strides[axis] * region[axis].step;
    bool last = axis == broadcast->source.layout.ndim;

    from += region[axis].start * broadcast->strides[axis];
    if (last && stride == size)
        return mempcpy(to, from, region[axis].count * size);
    for (uint64_t i = 0; i < region[axis].count; i++, from += stride)
        to = last ? mempcpy(to, from, size) : copy_along(broadcast, region, axis + 1, from, to);
    return to;
}

static shore_status read_broadcast(const shore_source *source, const shore_range *region, shore_cells *cells)
{
    const struct broadcast *broadcast = (const struct broadcast *)source;

    copy_along(broadcast, region, 0, broadcast->held, cells->data);
    return SHORE_OK;
}

static shore_status hold(shore_task *task, const shore_source *source, const char **held)
{
    shore_range whole[SHORE_COLUMN_AXES];
    shore_cells cells = {0};

    shore_whole_region(source, whole);
    if (shore_box_elements(whole, 1 + source->layout.ndim) > LARGEST_HELD / source->element_size)
        return fail(SHORE_TOO_LARGE, "it is over 1 GiB, and so too large to be broadcast");

    shore_status status = fetch_region(store_of(task->core), source, whole, &cells);
    *held = cells.data;
    return status == SHORE_OK ? arena_defer(task->arena, free, cells.data) : status;
}

static shore_status broadcast(shore_task *task, const shore_source *model, const int *places,
                              const shore_source **source)
{
    const shore_source *input = *source;
    struct broadcast *broadcast = arena_allocate(task->arena, sizeof *broadcast);
    uint64_t stride = input->element_size;

    if (!broadcast)
        return SHORE_NO_MEMORY;
    if (shore_datatype_size(input->layout.datatype) == 0)
        return fail(SHORE_MISMATCH, "strings and bytes cannot be broadcast");

    broadcast->source =
        (shore_source){read_broadcast, model->layout, model->rows, input->element_size, .labels = input->labels};
    broadcast->source.layout.datatype = input->layout.datatype;
    memcpy(broadcast->source.labels.axes, model->labels.axes, sizeof model->labels.axes);
    for (int axis = (int)input->layout.ndim; axis >= 0; axis--) {
        uint64_t length = shore_axis_length(input, (uint32_t)axis);

        if (length != 1)
            broadcast->strides[places[axis]] = stride;
        stride *= length;
    }
    *source = &broadcast->source;
    return model->rows > 0 ? hold(task, input, &broadcast->held) : SHORE_OK;
}

/* Gives each axis its place among the model's. One of a single index needs none. */
static shore_status match_axes(const shore_source *model, const shore_source *source, int *places)
{
    bool named = true;
    int last = -1;

    for (uint32_t axis = 0; axis <= source->layout.ndim; axis++) {
        places[axis] = shore_axis_named(model, source->labels.axes[axis].name);
        named &= places[axis] >= 0 || shore_axis_length(source, axis) == 1;
    }
    for (uint32_t axis = 0; axis <= source->layout.ndim; axis++) {
        if (!named)
            places[axis] = (int)(axis + model->layout.ndim) - (int)source->layout.ndim;
        if (shore_axis_length(source, axis) == 1)
            continue;
        if (places[axis] <= last)
            return fail(SHORE_MISMATCH, named ? "its dimensions are in another order" : "it has too many axes");
        last = places[axis];
    }
    return SHORE_OK;
}

static shore_status follow(shore_task *task, uint32_t axis, const shore_pick *pick, const shore_source **source)
{
    shore_status status = pick->earlier ? follow(task, axis, pick->earlier, source) : SHORE_OK;

    return status == SHORE_OK ? pick_indices(task, axis, *pick, source) : status;
}

/* The columns of one object need not all have got their last rows yet. */
static bool is_as_it_was(const shore_source *model, uint32_t place, const shore_source *source, uint32_t axis)
{
    const shore_pick *first = model->labels.axes[place].pick;
    const char *doid = source->labels.origin.doid;

    while (first && first->earlier)
        first = first->earlier;
    if (!first || shore_axis_length(source, axis) == first->among)
        return first;
    return axis == 0 && place == 0 && !source->labels.axes[0].pick && source->rows > first->among && doid &&
           model->labels.origin.doid && strcmp(doid, model->labels.origin.doid) == 0;
}

static shore_status fit_axis(shore_task *task, const shore_source *model, int place, uint32_t axis,
                             const shore_source **source)
{
    uint64_t length = shore_axis_length(*source, axis);

    if (place >= 0 && is_as_it_was(model, (uint32_t)place, *source, axis))
        return follow(task, axis, model->labels.axes[place].pick, source);
    if (length == 1 || length == shore_axis_length(model, (uint32_t)place))
        return SHORE_OK;
    return fail(SHORE_MISMATCH, "its axis %u has the length %" PRIu64 ", where the cells have %" PRIu64, axis, length,
                shore_axis_length(model, (uint32_t)place));
}

shore_status align_source(shore_task *task, const shore_source *model, const shore_source **source)
{
    shore_source *unspread = labels_renew(task, *source);
    int places[SHORE_COLUMN_AXES] = {0};

    shore_status status = unspread ? match_axes(model, *source, places) : SHORE_NO_MEMORY;
    if (status != SHORE_OK)
        return status;

    /* Its rows are read wherever the model's are. */
    unspread->spread = NULL;
    *source = unspread;
    bool same = unspread->layout.ndim == model->layout.ndim;
    for (uint32_t axis = 0; status == SHORE_OK && axis <= unspread->layout.ndim; axis++) {
        status = fit_axis(task, model, places[axis], axis, source);
        same = same && shore_axis_length(*source, axis) == shore_axis_length(model, axis) &&
               (places[axis] == (int)axis || shore_axis_length(model, axis) == 1);
    }
    return status != SHORE_OK || same ? status : broadcast(task, model, places, source);
}
