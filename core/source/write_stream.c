/* Writes cells from a stream, a piece at a time. All go into one shore_writing, so one commit takes them or none. */
#include "write_stream.h"

#include <sys/param.h>

#include "../cells.h"
#include "../error.h"
#include "../extent/box.h"
#include "../extent/split.h"
#include "../extent/write.h"
#include "../process/recipe.h"
#include "given.h"
#include "write_source.h"

struct receiver {
    const shore_core *core;
    shore_writing *writing;
    const shore_cells *whole;
    const shore_range *box;
    shore_stream *stream;
    const shore_run *runs;
    uint64_t rows;
};

static shore_status write_piece(const struct receiver *receiver, const struct part *part, size_t element_size)
{
    shore_stream *stream = receiver->stream;
    shore_cells cells = {receiver->whole->datatype, receiver->whole->ndim, .size = part->elements * element_size};

    for (uint32_t axis = 0; axis < cells.ndim; axis++)
        cells.shape[axis] = part->region[1 + axis].count;

    shore_status status = stream->take(stream, (const void **)&cells.data);
    if (status == SHORE_OK)
        status = write_part(receiver->core, receiver->writing, &cells, part->region + 1, receiver->runs,
                            range_span(part->region[0]));
    return status == SHORE_OK ? stream->release(stream) : status;
}

/* Lets go of the piece that a backend has refused and of `more` that are under way, so that the stream can serve the
 * next backend from its start. */
static shore_status rewind_stream(const struct receiver *receiver, shore_status refusal, size_t more)
{
    shore_stream *stream = receiver->stream;
    struct failure failure = {0};
    const void *data;

    failure_keep(&failure, refusal);
    shore_status status = stream->release(stream);
    for (size_t i = 0; status == SHORE_OK && i < more; i++) {
        status = stream->take(stream, &data);
        if (status == SHORE_OK)
            status = stream->release(stream);
    }
    receiver->writing->refused = status == SHORE_OK;
    return failure_raise(&failure);
}

static shore_status receive_fixed(const struct receiver *receiver, size_t element_size)
{
    shore_stream *stream = receiver->stream;
    uint32_t ndim = receiver->whole->ndim;
    shore_range region[SHORE_COLUMN_AXES];
    shore_status status = SHORE_OK;

    region_make((shore_range){0, receiver->rows, 1}, receiver->box, ndim, region);
    struct split split = split_region(region, 1 + ndim, NULL, stream->piece_size / element_size, 1);
    for (size_t asked = 0, written = 0; status == SHORE_OK && written < split.parts;) {
        bool asking = asked < split.parts && asked - written < stream->depth;
        struct part part = split_part(&split, asking ? asked++ : written++);

        status = asking ? stream->ask(stream, part.first_element * element_size, part.elements * element_size)
                        : write_piece(receiver, &part, element_size);
        if (status != SHORE_OK && receiver->writing->refused)
            return rewind_stream(receiver, status, asked - written);
    }
    return status;
}

/* Copies bytes out of the client's reach, so that they can be trusted once they have been checked. */
static shore_status fetch(shore_stream *stream, uint64_t offset, uint64_t size, void **copy)
{
    *copy = cells_allocate(size);
    shore_status status = *copy ? SHORE_OK : SHORE_NO_MEMORY;

    for (uint64_t done = 0; status == SHORE_OK && done < size; done += stream->piece_size) {
        size_t length = MIN(size - done, stream->piece_size);
        const void *data = NULL;

        status = stream->ask(stream, offset + done, length);
        if (status == SHORE_OK)
            status = stream->take(stream, &data);
        if (status == SHORE_OK) {
            memcpy((char *)*copy + done, data, length);
            status = stream->release(stream);
        }
    }
    return status;
}

/* `offsets` are those of the rows `given`, as the client sent them. They are left as they were. */
static shore_status write_strings(const struct receiver *receiver, shore_run given, uint64_t *offsets, uint64_t held)
{
    SHORE_AUTO_FREE void *content = NULL;
    shore_cells cells = *receiver->whole;
    uint64_t elements = given.rows * cells_per_row(&cells);
    uint64_t start = offsets[0];

    if (offsets[elements] < start || offsets[elements] > cells.size)
        return fail(SHORE_INVALID, "the offsets must rise from 0 to the size of the content");
    cells.size = offsets[elements] - start;

    /* Writing makes a second copy. */
    shore_status status = receiver->stream->allow(receiver->stream, 2 * (held + cells.size));
    if (status == SHORE_OK)
        status = fetch(receiver->stream, shore_offsets_size(&cells, receiver->rows) + start, cells.size, &content);
    if (status != SHORE_OK)
        return status;

    cells.data = content;
    cells.offsets = offsets;
    for (uint64_t i = 0; i <= elements; i++)
        offsets[i] -= start;
    status = cells_check(&cells, given.rows);
    if (status == SHORE_OK)
        status = write_part(receiver->core, receiver->writing, &cells, receiver->box, receiver->runs, given);
    for (uint64_t i = 0; i <= elements; i++)
        offsets[i] += start;
    return status;
}

/* Fetches the offsets of the rows `given`, and then their content, for as many rows at a time as fill a piece. */
static shore_status receive_rows(const struct receiver *receiver, shore_run given, uint64_t per_row)
{
    SHORE_AUTO_FREE void *fetched = NULL;
    shore_stream *stream = receiver->stream;
    uint64_t size = shore_offsets_size(receiver->whole, given.rows);

    shore_status status = stream->allow(stream, size);
    if (status == SHORE_OK)
        status = fetch(stream, given.row * per_row * sizeof(uint64_t), size, &fetched);

    uint64_t *offsets = fetched;
    for (uint64_t first = 0, end; status == SHORE_OK && first < given.rows; first = end) {
        end = first + 1;
        while (end < given.rows && offsets[(end + 1) * per_row] - offsets[first * per_row] <= stream->piece_size)
            end++;
        status = write_strings(receiver, (shore_run){given.row + first, end - first}, offsets + first * per_row, size);
    }
    return status;
}

static shore_status receive_variable(const struct receiver *receiver, uint64_t per_row)
{
    uint64_t at_once = MAX(receiver->stream->piece_size / sizeof(uint64_t) / per_row, 2) - 1;
    shore_status status = SHORE_OK;

    for (uint64_t row = 0; status == SHORE_OK && row < receiver->rows; row += at_once)
        status = receive_rows(receiver, (shore_run){row, MIN(at_once, receiver->rows - row)}, per_row);
    return status;
}

/* Pieces would cut through tiles and levels, so the cells of each extent are gathered first. */
static shore_status receive_arranged(const struct receiver *receiver)
{
    shore_range whole[SHORE_COLUMN_AXES];
    const shore_source *source;

    shore_status status =
        given_open(receiver->writing->arena, receiver->whole, receiver->rows, receiver->stream, &source);
    if (status != SHORE_OK)
        return status;
    shore_whole_region(source, whole);
    return write_source(receiver->core, receiver->writing, source, whole, receiver->box, receiver->runs);
}

shore_status write_stream(const shore_core *core, shore_writing *writing, const shore_cells *cells,
                          const shore_range *box, const shore_run *runs, size_t count, shore_stream *stream)
{
    struct receiver receiver = {core, writing, cells, box, stream, runs, write_count_rows(runs, count)};
    size_t element_size = shore_datatype_size(cells->datatype);
    uint64_t per_row = cells_per_row(cells);
    shore_layout layout = shore_layout_of(cells);

    shore_status status = recipe_prepare(core, writing, &layout);
    if (status != SHORE_OK || receiver.rows == 0 || per_row == 0)
        return status;
    if (element_size == 0)
        return receive_variable(&receiver, per_row);

    const struct shore_recipe *recipe = writing->recipe;
    bool arranged =
        recipe && (recipe->arrangement.tiled || recipe->arrangement.levels > 0 || recipe->index.worker.processor);
    if (arranged && cells->size > stream->piece_size)
        return receive_arranged(&receiver);

    /* For the stored form of a piece. */
    status = recipe ? stream->allow(stream, MIN(cells->size, stream->piece_size)) : SHORE_OK;
    return status == SHORE_OK ? receive_fixed(&receiver, element_size) : status;
}
