/* The step `tile`: cells are stored in tiles of a `shape`, rows first, along Hilbert's curve. */
#include <sys/param.h>

#include <shore/builtin/services.h>

#include "hilbert.h"

#define DEFAULT_TILE SHORE_KIB(64)

enum {
    LARGEST_TILE_MIB = 8
};

/* As near to a cube as the cell allows. */
static void choose_shape(const shore_layout *layout, uint64_t *tile)
{
    uint64_t size = shore_datatype_size(layout->datatype);

    for (uint32_t axis = 0; axis <= layout->ndim; axis++)
        tile[axis] = 1;
    for (uint32_t axis = layout->ndim; 2 * size <= DEFAULT_TILE; axis = axis > 0 ? axis - 1 : layout->ndim) {
        size /= tile[axis];
        tile[axis] = axis > 0 ? MIN(2 * tile[axis], MAX(layout->shape[axis - 1], 1)) : 2 * tile[axis];
        size *= tile[axis];
    }
}

static shore_status check_shape(const shore_host *host, json_t *shape)
{
    bool valid = json_is_integer(json_array_get(shape, 0));
    size_t axis;
    json_t *side;

    json_array_foreach(shape, axis, side)
        valid &= json_is_null(side) || json_integer_value(side) > 0;
    if (valid)
        return SHORE_OK;
    return host->fail(SHORE_INVALID, "\"shape\" must be a list of the rows in a tile and then, for axes of the cell, a "
                                     "length above 0, or null for all of it");
}

static shore_status read_shape(const shore_host *host, json_t *shape, const shore_layout *layout, uint64_t *tile)
{
    double size = (double)shore_datatype_size(layout->datatype);

    if (json_array_size(shape) > 1 + layout->ndim)
        return host->fail(SHORE_MISMATCH, "\"shape\" has %zu axes, but there are only the rows and cells of %s",
                          json_array_size(shape), shore_name_layout(layout).text);

    for (uint32_t axis = 0; axis <= layout->ndim; axis++) {
        uint64_t length = axis > 0 ? MAX(layout->shape[axis - 1], 1) : SHORE_ROW_LIMIT;
        uint64_t side = (uint64_t)json_integer_value(json_array_get(shape, axis));

        tile[axis] = side > 0 ? MIN(side, length) : length;
        size *= (double)tile[axis];
    }
    if (size <= (double)SHORE_MIB(LARGEST_TILE_MIB))
        return SHORE_OK;
    return host->fail(SHORE_MISMATCH, "such a tile of %s has more than %d MiB", shore_name_layout(layout).text,
                      LARGEST_TILE_MIB);
}

static shore_status check(void *instance, json_t *step, const shore_layout *layout, shore_arrangement *arrangement)
{
    const shore_host *host = instance;
    json_t *shape = json_object_get(step, "shape");

    shore_status status = shape ? check_shape(host, shape) : SHORE_OK;
    if (status != SHORE_OK)
        return status;
    if (shore_datatype_size(layout->datatype) == 0 || (!shape && layout->ndim == 0))
        return host->fail(SHORE_MISMATCH, "tiles are for arrays of numbers or bools, but the cells are %s",
                          shore_name_layout(layout).text);

    arrangement->tiled = true;
    arrangement->rank = hilbert_rank;
    if (shape)
        return read_shape(host, shape, layout, arrangement->tile);
    choose_shape(layout, arrangement->tile);
    return SHORE_OK;
}

SHORE_EXPORT const shore_processor shore_plugin_descriptor = {
    .plugin = {SHORE_PLUGIN(processor, "tile")},
    .keys = (const char *[]){"shape", NULL},
    .check = check,
};
