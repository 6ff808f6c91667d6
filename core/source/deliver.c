/* Makes a source the result of a get: in memory, or through a stream, a piece at a time. */
#include "deliver.h"

#include <sys/param.h>

#include "../cells.h"
#include "../extent/read.h"
#include "../extent/split.h"
#include "../extent/walk.h"
#include "fetch.h"

struct sender {
    const struct store *store;
    const shore_source *source;
    shore_cells *result;
    shore_stream *stream;
    struct split split;
};

static shore_status send_piece(const struct sender *sender, const struct part *part)
{
    shore_stream *stream = sender->stream;
    shore_cells cells = {.capacity = part->elements * sender->source->element_size};

    shore_status status = stream->room(stream, cells.capacity, &cells.data);
    if (status == SHORE_OK)
        status = fetch_region(sender->store, sender->source, part->region, &cells);
    if (status == SHORE_OK)
        stream->give(stream, part->first_element * sender->source->element_size);
    return status;
}

static shore_status send_bytes(shore_stream *stream, uint64_t offset, const void *data, uint64_t size)
{
    for (uint64_t done = 0; done < size; done += stream->piece_size) {
        size_t length = MIN(size - done, stream->piece_size);
        void *buffer;

        shore_status status = stream->room(stream, length, &buffer);
        if (status != SHORE_OK)
            return status;
        memcpy(buffer, (const char *)data + done, length);
        stream->give(stream, offset + done);
    }
    return SHORE_OK;
}

/* A part that is made of tiles goes in the stretches that it has in the result. */
static shore_status send_stretches(const struct sender *sender, const struct part *part)
{
    size_t size = sender->source->element_size;
    shore_cells cells = {0};
    struct walk walk;

    shore_status status = sender->stream->allow(sender->stream, part->elements * size);
    if (status == SHORE_OK)
        status = fetch_region(sender->store, sender->source, part->region, &cells);

    walk_between(&walk, sender->split.axes, part->region, part->region, sender->split.region);
    for (uint64_t done = 0; status == SHORE_OK && done < walk.elements; done += walk.stretch, walk_next(&walk))
        status = send_bytes(sender->stream, walk.target * size, (char *)cells.data + walk.source * size,
                            walk.stretch * size);
    free(cells.data);
    return status;
}

/* The result's size grows with each part. */
static shore_status send_variable(const struct sender *sender, const struct part *part)
{
    shore_stream *stream = sender->stream;
    shore_cells *result = sender->result;
    uint64_t before = result->size;
    shore_cells cells = {0};

    shore_status status = stream->allow(stream, part->elements * sender->source->element_size);
    if (status == SHORE_OK)
        status = fetch_region(sender->store, sender->source, part->region, &cells);
    if (status != SHORE_OK)
        return status;

    for (uint64_t i = 0; i <= part->elements; i++)
        cells.offsets[i] += before;
    result->size += cells.size;
    status = send_bytes(stream, part->first_element * sizeof *cells.offsets, cells.offsets,
                        (part->elements + 1) * sizeof *cells.offsets);
    if (status == SHORE_OK)
        status = send_bytes(stream, shore_offsets_size(result, result->rows) + before, cells.data, cells.size);
    free(cells.data);
    free(cells.offsets);
    return status;
}

static bool fits_piece(const struct sender *sender, const struct part *part)
{
    return part->contiguous && part->elements * sender->source->element_size <= sender->stream->piece_size;
}

static shore_status send_all(struct sender *sender, const shore_range *whole)
{
    const shore_source *source = sender->source;
    bool variable = shore_datatype_size(source->layout.datatype) == 0;
    uint32_t axes = 1 + source->layout.ndim;
    shore_status status = SHORE_OK;

    sender->split = split_region(whole, axes, variable ? NULL : source->grain,
                                 MAX(sender->stream->piece_size / source->element_size, 1), 1);
    struct part part = split_part(&sender->split, 0);
    if (!variable && !fits_piece(sender, &part))
        sender->split = split_region(whole, axes, source->grain, LARGEST_EXTENT / source->element_size, 1);

    for (size_t i = 0; status == SHORE_OK && i < sender->split.parts; i++) {
        part = split_part(&sender->split, i);
        if (variable)
            status = send_variable(sender, &part);
        else
            status = fits_piece(sender, &part) ? send_piece(sender, &part) : send_stretches(sender, &part);
    }
    return status;
}

shore_status deliver(const shore_core *core, const shore_source *source, shore_cells *cells, shore_stream *stream)
{
    shore_range whole[SHORE_COLUMN_AXES];

    shore_whole_region(source, whole);
    if (!stream)
        return fetch_region(store_of(core), source, whole, cells);

    shore_status status = read_describe(&source->layout, whole, cells);
    if (status != SHORE_OK || cells->rows == 0 || cells_per_row(cells) == 0)
        return status;
    return send_all(&(struct sender){store_of(core), source, cells, stream}, whole);
}
