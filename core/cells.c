/* Checks and allocates the buffers of a shore_cells. */
#include "cells.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "error.h"

uint64_t cells_per_row(const shore_cells *cells)
{
    uint64_t elements = 1;

    for (uint32_t axis = 0; axis < cells->ndim; axis++)
        elements *= cells->shape[axis];
    return elements;
}

static shore_status check_layout(const shore_cells *cells, uint64_t rows)
{
    if (!shore_datatype_name(cells->datatype))
        return fail(SHORE_INVALID, "%d is not a datatype", (int)cells->datatype);
    if (cells->ndim > SHORE_MAX_DIMS)
        return fail(SHORE_TOO_LARGE, "a cell has at most %d axes, not %" PRIu32, SHORE_MAX_DIMS, cells->ndim);

    /* An axis of length 0 must not hide an overflow among the others. */
    size_t element_size = shore_datatype_size(cells->datatype);
    uint64_t size = element_size ? element_size : sizeof *cells->offsets;
    bool overflow = false;
    for (uint32_t axis = 0; axis < cells->ndim; axis++)
        overflow |= __builtin_mul_overflow(size, MAX(cells->shape[axis], 1), &size);
    if (cells_per_row(cells) > 0)
        overflow |= __builtin_mul_overflow(size, MAX(rows, 1), &size);
    if (overflow || size >= SHORE_ROW_LIMIT)
        return fail(SHORE_TOO_LARGE, "the size of %" PRIu64 " rows of this shape overflows", rows);
    return SHORE_OK;
}

static bool is_utf8(const char *text, size_t size)
{
    unsigned char bits = 0;

    for (size_t i = 0; i < size; i++)
        bits |= (unsigned char)text[i];
    if (bits < 0x80)
        return true;

    errno = 0;
    json_auto_t *string = json_stringn(text, size);
    return string != NULL;
}

static shore_status check_elements(const shore_cells *cells, uint64_t elements)
{
    const uint64_t *offsets = cells->offsets;

    if (elements == 0)
        return SHORE_OK;
    if (!offsets)
        return fail(SHORE_INVALID, "%s cells need offsets", shore_datatype_name(cells->datatype));

    for (uint64_t i = 0; i < elements; i++) {
        if (offsets[i + 1] < offsets[i])
            return fail(SHORE_INVALID, "the offsets fall at element %" PRIu64, i);
        if (offsets[i + 1] > cells->size)
            return fail(SHORE_TOO_SMALL,
                        "the offsets put the end of element %" PRIu64 " at %" PRIu64 ", but size is %zu", i,
                        offsets[i + 1], cells->size);

        size_t length = offsets[i + 1] - offsets[i];
        if (cells->datatype == SHORE_STRING && length > 0 && !is_utf8((char *)cells->data + offsets[i], length))
            return errno == ENOMEM
                       ? fail_memory()
                       : fail(SHORE_INVALID, "element %" PRIu64 " is not UTF-8; the datatype bytes holds anything", i);
    }
    if (offsets[0] != 0 || offsets[elements] != cells->size)
        return fail(SHORE_INVALID, "the offsets run from %" PRIu64 " to %" PRIu64 ", but must run from 0 to size, %zu",
                    offsets[0], offsets[elements], cells->size);
    return SHORE_OK;
}

shore_status cells_check_description(const shore_cells *cells, uint64_t rows)
{
    shore_status status = check_layout(cells, rows);
    if (status != SHORE_OK || shore_datatype_size(cells->datatype) == 0)
        return status;

    uint64_t size = rows * cells_per_row(cells) * shore_datatype_size(cells->datatype);
    if (size != cells->size)
        return fail(cells->size < size ? SHORE_TOO_SMALL : SHORE_INVALID,
                    "%" PRIu64 " rows of this datatype and shape take %" PRIu64 " bytes, but size is %zu", rows, size,
                    cells->size);
    return SHORE_OK;
}

shore_status cells_check(const shore_cells *cells, uint64_t rows)
{
    shore_status status = cells_check_description(cells, rows);
    if (status != SHORE_OK)
        return status;
    if (!cells->data && cells->size > 0)
        return fail(SHORE_INVALID, "data is NULL but size is %zu", cells->size);
    return shore_datatype_size(cells->datatype) ? SHORE_OK : check_elements(cells, rows * cells_per_row(cells));
}

shore_status cells_reserve(shore_cells *cells, uint64_t size)
{
    cells->size = size;
    if (!cells->data) {
        cells->data = cells_allocate(size);
        return cells->data ? SHORE_OK : SHORE_NO_MEMORY;
    }
    if (size > cells->capacity)
        return fail(SHORE_TOO_SMALL, "the cells take %" PRIu64 " bytes, but the buffer holds %zu", size,
                    cells->capacity);
    return SHORE_OK;
}

void cells_abandon(shore_cells *cells, void *own_buffer)
{
    if (!own_buffer)
        free(cells->data);
    free(cells->offsets);
    cells->data = own_buffer;
    cells->offsets = NULL;
}

void *cells_allocate(uint64_t size)
{
    void *memory = NULL;

    /* The first touch of small pages costs more than the read that fills them. */
    if (size < HUGE_PAGE)
        memory = malloc(MAX(size, 1));
    else if (posix_memalign(&memory, HUGE_PAGE, size) == 0)
        madvise(memory, size, MADV_HUGEPAGE);

    if (!memory)
        fail(SHORE_NO_MEMORY, "out of memory for %" PRIu64 " bytes of cells", size);
    return memory;
}
