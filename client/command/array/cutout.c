/* Copies a box out of cells that are in memory. */
#include "cutout.h"

#include "core/error.h"

/* The elements of a box lie in stretches of one length. */
struct stretches {
    struct elements all;
    const shore_box *box;
    uint64_t strides[SHORE_MAX_AXES];
    uint64_t length;
};

static struct stretches stretches_of(const shore_cells *cells, const shore_box *box)
{
    struct stretches stretches = {{cells->datatype, .data = cells->data, .offsets = cells->offsets}, box};
    uint32_t axis = cells->ndim;

    for (uint32_t each = 0; each < box->rank; each++)
        stretches.strides[each] = shore_product(cells->shape + each, cells->ndim - each);
    while (axis > 0 && box->count[axis] == cells->shape[axis - 1])
        axis--;
    stretches.length = box->count[axis] * stretches.strides[axis];
    return stretches;
}

/* Where the cells have the element that is at `index` in the box. */
static uint64_t locate(const struct stretches *stretches, uint64_t index)
{
    const shore_box *box = stretches->box;
    uint64_t place = 0;

    for (uint32_t axis = box->rank; axis-- > 0; index /= box->count[axis])
        place += (box->start[axis] + index % box->count[axis]) * stretches->strides[axis];
    return place;
}

static size_t size_from(const struct stretches *stretches, uint64_t first)
{
    return (size_t)(element_at(&stretches->all, first + stretches->length) - element_at(&stretches->all, first));
}

shore_status cutout_copy(const shore_cells *cells, const shore_box *box, void *buffer, size_t limit,
                         struct elements *elements)
{
    const struct stretches stretches = stretches_of(cells, box);
    bool variable = is_variable(cells->datatype);

    for (uint64_t done = 0; done < elements->count; done += stretches.length)
        elements->size += size_from(&stretches, locate(&stretches, done));
    if (variable && limit > 0 && elements->size > limit)
        return fail(SHORE_TOO_SMALL, "the strings or bytes take %zu bytes", elements->size);

    elements->memory = buffer ? NULL : malloc(elements->size + 1);
    elements->data = buffer ? buffer : elements->memory;
    elements->offsets = variable ? calloc(elements->count + 1, sizeof *elements->offsets) : NULL;
    if (!elements->data || (variable && !elements->offsets))
        return fail_memory();

    for (uint64_t done = 0; done < elements->count; done += stretches.length) {
        uint64_t first = locate(&stretches, done);

        memcpy(element_at(elements, done), element_at(&stretches.all, first), size_from(&stretches, first));
        for (uint64_t i = 0; elements->offsets && i < stretches.length; i++)
            elements->offsets[done + i + 1] = elements->offsets[done + i] + element_length(&stretches.all, first + i);
    }
    return SHORE_OK;
}
