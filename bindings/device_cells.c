/* Checks and sizes a put or a get whose cells are on a device, for OpenCL and CUDA alike. */
#include "device_cells.h"

#include <stdbool.h>
#include <string.h>

static shore_status check_elsewhere(const char *call, const shore_cells *cells)
{
    if (!cells || cells->data)
        return shore_fail(SHORE_INVALID, "%s: the cells are on the device, so give a shore_cells whose `data` is NULL",
                          call);
    return SHORE_OK;
}

static shore_status check_fixed(const char *call, shore_datatype datatype)
{
    if (datatype == SHORE_STRING || datatype == SHORE_BYTES)
        return shore_fail(SHORE_UNSUPPORTED, "%s: only numbers and bools can be on a device", call);
    return SHORE_OK;
}

shore_status check_device_put(const shore_cells *cells)
{
    shore_status status = check_elsewhere("put", cells);

    return status == SHORE_OK ? check_fixed("put", cells->datatype) : status;
}

/* After `where`, a level or steps, the rows of the result do not tell how many the get has covered. */
static bool was_processed(void)
{
    return strstr(shore_reply(), "\"processed\":");
}

shore_status prepare_device_get(shore_t *store, const shore_ref *at, shore_cells *cells, size_t room,
                                const char *options, shore_ref *rows)
{
    char nothing;
    shore_cells probe = {.data = &nothing};

    shore_status status = check_elsewhere("get", cells);
    if (status == SHORE_OK)
        status = shore_get(store, at, &probe, options);
    if (status != SHORE_OK && status != SHORE_TOO_SMALL)
        return status;

    shore_free(probe.offsets);
    probe.data = probe.offsets = NULL;
    probe.capacity = cells->capacity;
    *cells = probe;
    *rows = (shore_ref){at->doid, at->column, at->row, was_processed() ? at->rows : probe.rows};
    status = check_fixed("get", cells->datatype);
    if (status == SHORE_OK && cells->size > room)
        return shore_fail(SHORE_TOO_SMALL, "get %s/%s: the cells take %zu bytes, but the device has room for %zu",
                          at->doid, at->column, cells->size, room);
    return status;
}

shore_status finish_device_get(shore_t *store, const shore_ref *rows, const shore_cells *cells, void *data,
                               const char *options)
{
    shore_cells read = {.data = data, .capacity = cells->size};

    shore_status status = shore_get(store, rows, &read, options);
    shore_free(read.offsets);
    if (status == SHORE_OK && (read.size != cells->size || read.datatype != cells->datatype))
        return shore_fail(SHORE_MISMATCH, "get %s/%s: the column was replaced meanwhile", rows->doid, rows->column);
    return status;
}
