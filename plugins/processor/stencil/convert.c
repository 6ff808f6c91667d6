/* Gives a source the datatype in which a function takes it. */
#include "convert.h"

#include <sys/param.h>

#include "../common/numbers.h"
#include "../common/values.h"

/* So many elements are converted at once, in the nearest cache. */
enum {
    BATCH = 1024
};

struct converted {
    shore_source source; /* first */
    const shore_host *host;
    const shore_source *input;
};

#define NARROW(type, field)            \
    for (size_t i = 0; i < count; i++) \
    ((type *)elements)[i] = (type)numbers[i].field

/* The numbers are real if the datatype is, and it holds them if it is not. */
SHORE_VECTORIZED static void narrow(const number *restrict numbers, size_t count, shore_datatype datatype,
                                    void *restrict elements)
{
    size_t size = shore_datatype_size(datatype);

    if (datatype == SHORE_FLOAT32)
        NARROW(float, real);
    else if (size == sizeof(uint8_t))
        NARROW(uint8_t, natural);
    else if (size == sizeof(uint16_t))
        NARROW(uint16_t, natural);
    else if (size == sizeof(uint32_t))
        NARROW(uint32_t, natural);
    else
        memcpy(elements, numbers, count * sizeof *numbers);
}

static shore_status read_converted(const shore_source *source, const shore_range *region, shore_cells *cells)
{
    const struct converted *converted = (const struct converted *)source;
    const shore_source *input = converted->input;
    size_t count = cells->size / source->element_size;
    SHORE_AUTO_FREE char *elements = malloc(count * input->element_size);

    shore_status status =
        elements ? shore_read_region(input, region, elements) : converted->host->fail(SHORE_NO_MEMORY, "out of memory");
    for (size_t done = 0; status == SHORE_OK && done < count; done += BATCH) {
        number numbers[BATCH];
        size_t length = MIN(count - done, BATCH);

        numbers_widen(input->layout.datatype, elements + done * input->element_size, length, numbers);
        narrow(numbers, length, cells->datatype, (char *)cells->data + done * source->element_size);
    }
    return status;
}

static bool is_float(shore_datatype datatype)
{
    return datatype == SHORE_FLOAT32 || datatype == SHORE_FLOAT64;
}

static bool can_convert(shore_datatype from, shore_datatype to)
{
    if (from > SHORE_UINT64 || to > SHORE_UINT64)
        return is_float(from) && is_float(to);
    return from == SHORE_BOOL ||
           (shore_datatype_size(from) < shore_datatype_size(to) && (is_signed_integer(to) || !is_signed_integer(from)));
}

shore_status convert_source(shore_task *task, shore_datatype datatype, const shore_source **source)
{
    shore_datatype stored = (*source)->layout.datatype;
    shore_status status = SHORE_OK;

    if (shore_datatype_size(stored) == 0)
        return task->host->fail(SHORE_MISMATCH, "it must be numbers or bools, not %s", shore_datatype_name(stored));
    if (!datatype)
        return values_open_if_coded(task, source);
    if (is_float(datatype) && kind_of(stored) <= KIND_REAL)
        status = values_open(task, source);
    if (status != SHORE_OK || (*source)->layout.datatype == datatype)
        return status;
    if (!can_convert((*source)->layout.datatype, datatype))
        return task->host->fail(SHORE_MISMATCH, "it is declared as %s, which cannot hold the column's %s",
                                shore_datatype_name(datatype), shore_datatype_name(stored));

    struct converted converted = {**source, task->host, *source};
    converted.source.read = read_converted;
    converted.source.layout.datatype = datatype;
    converted.source.element_size = shore_datatype_size(datatype);
    converted.source.parallel = false;
    *source = task->host->duplicate(task->arena, &converted, sizeof converted);
    return *source ? SHORE_OK : SHORE_NO_MEMORY;
}
