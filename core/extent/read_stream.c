/* Reads cells into a stream, a piece at a time. All come from one view, so together they show one state. */
#include "read_stream.h"

#include <sys/param.h>

#include "../cells.h"
#include "parts.h"
#include "read.h"

struct sender {
    const shore_core *core;
    const shore_element *fill;
    shore_cells *result;
    shore_stream *stream;
    uint64_t bytes_read;
};

static shore_status send_fixed(void *context, const struct part *part, const shore_view *view, const shore_range *box,
                               uint64_t size)
{
    struct sender *sender = context;
    shore_stream *stream = sender->stream;
    shore_cells cells = {.capacity = size};

    shore_status status = stream->room(stream, size, &cells.data);
    if (status == SHORE_OK)
        status = read_cells(sender->core, view, view->run, box, sender->fill, &cells, &sender->bytes_read);
    if (status == SHORE_OK)
        stream->give(stream, part->first_element * shore_datatype_size(cells.datatype));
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

/* The result's size grows with each part. */
static shore_status send_variable(void *context, const struct part *part, const shore_view *view,
                                  const shore_range *box, uint64_t size)
{
    struct sender *sender = context;
    shore_stream *stream = sender->stream;
    shore_cells *result = sender->result;
    uint64_t before = result->size;
    shore_cells cells = {0};

    shore_status status = stream->allow(stream, size + (sender->fill ? part->elements * sender->fill->size : 0));
    if (status == SHORE_OK)
        status = read_cells(sender->core, view, view->run, box, sender->fill, &cells, &sender->bytes_read);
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

shore_status read_stream(const shore_core *core, const shore_view *view, const shore_range *box,
                         const shore_element *fill, shore_cells *cells, shore_stream *stream, uint64_t *bytes_read)
{
    struct sender sender = {core, fill, cells, stream};

    shore_status status = read_description(view, box, fill, cells);
    if (status != SHORE_OK || cells->rows == 0 || cells_per_row(cells) == 0)
        return status;

    status = parts_visit(view, view->run, box, stream->piece_size,
                         shore_datatype_size(cells->datatype) ? send_fixed : send_variable, &sender);
    *bytes_read += sender.bytes_read;
    return status;
}
