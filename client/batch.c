/* Buffered puts to one column that will be sent as one task. */
#include "batch.h"

#include <sys/param.h>

#include "core/cells.h"
#include "core/clock.h"
#include "core/error.h"
#include "request.h"

enum {
    LEAST_BUFFER = 256
};

void batch_begin(struct batch *batch, struct link *link, struct stream *stream, bool appending)
{
    json_decref(batch->model);
    batch->model = json_incref(stream->dictionary);
    batch->link = link;
    batch->stream = stream;
    batch->born = clock_now();
    batch->appending = appending;
    batch->run_count = batch->cells.size = batch->cells.rows = 0;
    stream_describe(stream, &batch->cells);
}

void batch_destroy(struct batch *batch)
{
    json_decref(batch->model);
    batch->link->release(batch->link, batch->cells.data);
    free(batch->cells.offsets);
    free(batch->runs);
    free(batch);
}

size_t batch_footprint(const struct batch *batch)
{
    return batch->cells.capacity + batch->offset_capacity + batch->run_capacity;
}

shore_run batch_span(const struct batch *batch)
{
    uint64_t first = batch->appending ? 0 : SHORE_ROW_LIMIT;
    uint64_t end = batch->appending ? SHORE_ROW_LIMIT : 0;

    for (size_t i = 0; i < batch->run_count; i++) {
        first = MIN(first, batch->runs[i].row);
        end = MAX(end, batch->runs[i].row + batch->runs[i].rows);
    }
    return (shore_run){first, end - first};
}

bool batch_accepts(const struct batch *batch, const shore_ref *at, const shore_cells *cells)
{
    return batch->appending == (at->row == SHORE_APPEND) && batch->run_count < BATCH_RUNS &&
           batch_load(batch->stream, &batch->cells, batch->cells.rows) + batch_load(batch->stream, cells, at->rows) <=
               batch_size(batch->link);
}

/* Returns the buffer, or a larger one with its first `used` bytes; NULL, leaving it alone, if memory ran out.
 * With a link, that provides it. */
static void *make_room(const struct batch *batch, struct link *link, void *buffer, size_t *capacity, size_t used,
                       size_t needed)
{
    if (buffer && needed <= *capacity)
        return buffer;

    /* Fresh pages are slow, so a column that is written in earnest gets its full buffer in few steps. */
    size_t size = MAX(MIN(8 * MAX(*capacity, needed), batch_size(batch->link)), MAX(needed, LEAST_BUFFER));
    void *larger = link ? link->allocate(link, size) : cells_allocate(size);
    if (!larger)
        return NULL;
    if (buffer)
        memcpy(larger, buffer, used);
    if (link)
        link->release(link, buffer);
    else
        free(buffer);
    *capacity = size;
    return larger;
}

static bool add_offsets(struct batch *batch, const shore_cells *cells, uint64_t elements)
{
    uint64_t held = batch->cells.rows * batch->stream->per_row;

    uint64_t *offsets = make_room(batch, NULL, batch->cells.offsets, &batch->offset_capacity, held * sizeof *offsets,
                                  (held + elements + 1) * sizeof *offsets);
    if (!offsets)
        return false;
    batch->cells.offsets = offsets;
    for (uint64_t i = 0; i <= elements; i++)
        offsets[held + i] = batch->cells.size + cells->offsets[i];
    return true;
}

bool batch_add(struct batch *batch, const shore_ref *at, const shore_cells *cells)
{
    bool variable = batch->stream->row_size == 0;
    uint64_t elements = at->rows * batch->stream->per_row;
    size_t size = cells->size;
    size_t runs_size = batch->run_count * sizeof *batch->runs;

    char *data = make_room(batch, batch->link, batch->cells.data, &batch->cells.capacity, batch->cells.size,
                           batch->cells.size + size);
    if (data)
        batch->cells.data = data;
    shore_run *runs = make_room(batch, NULL, batch->runs, &batch->run_capacity, runs_size, runs_size + sizeof *runs);
    if (runs)
        batch->runs = runs;
    if (!data || !runs || (variable && !add_offsets(batch, cells, elements)))
        return false;

    uint64_t row = batch->appending ? batch->cells.rows : at->row;
    if (batch->run_count == 0 || runs[batch->run_count - 1].row + runs[batch->run_count - 1].rows != row)
        runs[batch->run_count++] = (shore_run){row, 0};
    runs[batch->run_count - 1].rows += at->rows;
    if (size > 0)
        memcpy(data + batch->cells.size, cells->data, size);
    batch->cells.size += size;
    batch->cells.rows += at->rows;
    return true;
}

shore_status batch_send(struct batch *batch, shore_turn *turn)
{
    json_auto_t *dictionary = request_for_rows(batch->model, batch->appending ? SHORE_APPEND : 0, batch->cells.rows);
    struct job job = {.dictionary = dictionary,
                      .cells = &batch->cells,
                      .runs = batch->runs,
                      .run_count = batch->run_count,
                      .turn = turn};

    if (!dictionary)
        return fail_memory();
    shore_status status = link_run(batch->link, &job);
    json_decref(job.reply);
    return status;
}
