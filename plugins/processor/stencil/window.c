/* Fills a window. What lies within the input is read, and what lies beyond its ends is then copied from that. */
#include "window.h"

#include <sys/param.h>

/* Indices of an axis. Those of a window may be negative. */
struct span {
    int64_t first;
    int64_t end;
};

struct filling {
    const struct application *application;
    struct window window;
    shore_range whole[SHORE_COLUMN_AXES];  /* the window with its padding, by positions in it */
    shore_range piece[SHORE_COLUMN_AXES];  /* of that, which is read next */
    shore_range origin[SHORE_COLUMN_AXES]; /* the same in the input */
};

static struct span span_of(const shore_stencil_block *block, uint32_t axis)
{
    return (struct span){block->start[axis] - block->ghost[axis],
                         block->start[axis] + block->count[axis] + block->ghost[axis]};
}

static int64_t length_of(const struct filling *filling, uint32_t axis)
{
    return (int64_t)shore_axis_length(filling->window.input->source, axis);
}

/* Whether what lies beyond an end must be read from the other, which the window lacks. */
static bool reads_around(const struct filling *filling, uint32_t axis)
{
    struct span span = span_of(filling->window.block, axis);

    return filling->application->boundaries[axis] == BOUNDARY_WRAP &&
           (span.first > 0 || span.end < length_of(filling, axis));
}

static shore_status read_piece(const struct filling *filling)
{
    const shore_core *core = filling->application->core;
    const struct window *window = &filling->window;
    const shore_source *source = window->input->source;
    const shore_range *along = &filling->piece[window->lead];
    uint64_t slab = (uint64_t)window->block->stride[window->lead];
    bool in_place = shore_box_elements(along + 1, source->layout.ndim - window->lead) == slab;
    char *target = in_place ? window->data + along->start * slab * source->element_size : window->scratch;
    shore_cells cells = shore_cells_of(source, filling->origin, target);

    shore_status status = core->fetch(core, source, filling->origin, &cells);
    if (status == SHORE_OK && !in_place)
        core->copy_part(filling->application->axes, source->element_size, filling->piece, filling->piece, target,
                        filling->whole, window->data);
    return status;
}

static shore_status read_pieces(struct filling *filling, uint32_t axis)
{
    if (axis == filling->application->axes)
        return read_piece(filling);

    struct span span = span_of(filling->window.block, axis);
    int64_t length = length_of(filling, axis);
    int64_t furthest = reads_around(filling, axis) ? length : 0;
    shore_status status = SHORE_OK;

    for (int64_t shift = -furthest; status == SHORE_OK && shift <= furthest; shift += length) {
        int64_t first = MAX(span.first + (axis == filling->window.lead ? filling->window.kept : 0), shift);
        int64_t end = MIN(span.end, shift + length);

        filling->piece[axis] = (shore_range){(uint64_t)(first - span.first), (uint64_t)(end - first), 1};
        filling->origin[axis] = (shore_range){(uint64_t)(first - shift), (uint64_t)(end - first), 1};
        status = first < end ? read_pieces(filling, axis + 1) : SHORE_OK;
    }
    return status;
}

static int64_t modulo(int64_t index, int64_t period)
{
    return (index % period + period) % period;
}

/* The index within an axis that stands for one beyond it. */
static int64_t fold(enum boundary boundary, int64_t index, int64_t length)
{
    int64_t repeated = boundary == BOUNDARY_SYMMETRIC;

    if (boundary == BOUNDARY_WRAP)
        return modulo(index, length);
    if (boundary == BOUNDARY_EDGE || length == 1)
        return index < 0 ? 0 : length - 1;

    int64_t period = 2 * (length - 1 + repeated);
    index = modulo(index, period);
    return index < length ? index : period - repeated - index;
}

static void repeat(const shore_element *element, char *target, size_t size)
{
    memcpy(target, element->data, element->size);
    for (size_t done = element->size; done < size; done *= 2)
        memcpy(target + done, target, MIN(done, size - done));
}

/* Fills all that has these indices on an axis. */
static void extend(const struct filling *filling, uint32_t axis, struct span beyond)
{
    const struct window *window = &filling->window;
    enum boundary boundary = filling->application->boundaries[axis];
    int64_t element_size = (int64_t)window->input->source->element_size;
    int64_t slab_size = window->block->stride[window->lead] * element_size;
    int64_t size = window->block->stride[axis] * element_size;
    int64_t period = (int64_t)filling->whole[axis].count * size;
    int64_t first = span_of(window->block, axis).first;
    char *start = window->data + (axis > window->lead ? window->kept * slab_size : 0);
    char *end = window->data + (int64_t)filling->whole[window->lead].count * slab_size;

    for (int64_t index = beyond.first; index < beyond.end; index++) {
        int64_t from = (fold(boundary, index, length_of(filling, axis)) - first) * size;
        int64_t to = (index - first) * size;

        for (char *outer = start; outer < end; outer += period) {
            if (boundary == BOUNDARY_CONSTANT)
                repeat(&window->input->constant, outer + to, (size_t)size);
            else
                memcpy(outer + to, outer + from, (size_t)size);
        }
    }
}

/* Extending an axis copies the ghost zones of those before it in turn, which makes the corners. */
shore_status window_fill(const struct application *application, const struct window *window)
{
    const shore_stencil_block *block = window->block;
    struct filling filling = {application, *window};

    for (uint32_t axis = 0; axis < application->axes; axis++) {
        int64_t count = axis > window->lead ? block->stride[axis - 1] / block->stride[axis]
                                            : block->count[axis] + 2 * block->ghost[axis];
        filling.whole[axis] = (shore_range){0, (uint64_t)count, 1};
    }

    shore_status status = read_pieces(&filling, 0);
    for (uint32_t axis = window->lead; status == SHORE_OK && axis < application->axes; axis++) {
        struct span span = span_of(block, axis);
        int64_t first = span.first + (axis == window->lead ? window->kept : 0);

        if (!reads_around(&filling, axis)) {
            extend(&filling, axis, (struct span){first, 0});
            extend(&filling, axis, (struct span){MAX(first, length_of(&filling, axis)), span.end});
        }
    }
    return status;
}
