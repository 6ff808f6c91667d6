/* Reads a region of a source of any size, in parts, on all cores. */
#include "fetch.h"

#include <sys/param.h>

#include "../cells.h"
#include "../extent/read.h"
#include "../extent/split.h"
#include "../extent/walk.h"
#include "../pool.h"

/* A part, and what it is made from, stay in a core's own cache. */
#define LARGEST_PART SHORE_KIB(256)

/* A small result may have taken much reading, which differs from part to part. */
enum {
    PARTS_PER_THREAD = 4
};

struct fetcher {
    const shore_source *source;
    struct split split;
    char *data;
};

static shore_status fetch_part(void *context, size_t index)
{
    const struct fetcher *fetcher = context;
    const shore_source *source = fetcher->source;
    struct part part = split_part(&fetcher->split, index);
    struct walk walk;

    if (part.contiguous)
        return shore_read_region(source, part.region, fetcher->data + part.first_element * source->element_size);

    SHORE_AUTO_FREE void *room = malloc(part.elements * source->element_size);
    shore_status status = room ? shore_read_region(source, part.region, room) : fail_memory();
    walk_between(&walk, fetcher->split.axes, part.region, part.region, fetcher->split.region);
    if (status == SHORE_OK)
        walk_copy(&walk, source->element_size, room, fetcher->data);
    return status;
}

static shore_status fetch_fixed(const struct store *store, const shore_source *source, const shore_range *region,
                                void *data)
{
    uint32_t axes = 1 + source->layout.ndim;
    uint64_t share = howmany(shore_box_elements(region, axes), PARTS_PER_THREAD * pool_width(store->crew));
    shore_status status = SHORE_OK;

    if (source->parallel)
        return shore_read_region(source, region, data);

    uint64_t most =
        source->serial ? LARGEST_EXTENT / source->element_size : MIN(share, LARGEST_PART / source->element_size);
    struct fetcher fetcher = {source, split_region(region, axes, source->grain, most, 1), data};
    if (!source->serial)
        return pool_run(store->crew, fetcher.split.parts, fetch_part, &fetcher);
    for (size_t i = 0; status == SHORE_OK && i < fetcher.split.parts; i++)
        status = fetch_part(&fetcher, i);
    return status;
}

static shore_status fetch_variable(const shore_source *source, const shore_range *region, shore_cells *cells)
{
    shore_cells read = shore_cells_of(source, region, NULL);
    shore_status status = SHORE_OK;

    if (cells->rows > 0 && cells_per_row(cells) > 0)
        status = source->read(source, region, &read);
    else if (!(read.offsets = calloc(1, sizeof *read.offsets)))
        status = fail_memory();
    if (status != SHORE_OK)
        return status;

    cells->offsets = read.offsets;
    cells->size = read.size;
    if (!cells->data && read.data) {
        cells->data = read.data;
        return SHORE_OK;
    }

    status = cells_reserve(cells, read.size);
    if (status == SHORE_OK && read.data)
        memcpy(cells->data, read.data, read.size);
    free(read.data);
    return status;
}

shore_status fetch_region(const struct store *store, const shore_source *source, const shore_range *region,
                          shore_cells *cells)
{
    bool variable = shore_datatype_size(source->layout.datatype) == 0;
    void *own_buffer = cells->data;

    shore_status status = read_describe(&source->layout, region, cells);
    if (status == SHORE_OK)
        status = variable ? fetch_variable(source, region, cells) : cells_reserve(cells, cells->size);
    if (status == SHORE_OK && !variable && cells->size > 0)
        status = fetch_fixed(store, source, region, cells->data);
    if (status != SHORE_OK)
        cells_abandon(cells, own_buffer);
    return status;
}
