/* Buffered puts to one column that will be sent as one task. */
#ifndef SHORE_CLIENT_BATCH_H
#define SHORE_CLIENT_BATCH_H

#include <sys/queue.h>

#include "link.h"
#include "streams.h"

/* Large enough that a task is small beside its write; small enough that a few stay in the processor's cache.
 * The smallest daemon must have memory for three times as much. */
static inline size_t batch_size(const struct link *link)
{
    return link->remote ? SHORE_MIB(6) : SHORE_MIB(4);
}

enum {
    BATCH_RUNS = 4096
};

struct batch {
    TAILQ_ENTRY(batch) in_line;
    struct link *link;
    struct stream *stream;
    json_t *model; /* the stream's dictionary when the batch began */
    double born;
    bool appending;
    bool overwrites;   /* perhaps, rows of a batch that is not committed yet */
    shore_cells cells; /* `rows` and `capacity` too */
    size_t offset_capacity;
    shore_run *runs; /* an appending batch has one, from 0 */
    size_t run_count;
    size_t run_capacity;
};

/* Empties the batch for this stream, and keeps its buffers. */
void batch_begin(struct batch *batch, struct link *link, struct stream *stream, bool appending);
void batch_destroy(struct batch *batch);

/* The bytes that its buffers take. */
size_t batch_footprint(const struct batch *batch);

/* The bytes that a put takes in a batch. */
static inline uint64_t batch_load(const struct stream *stream, const shore_cells *cells, uint64_t rows)
{
    return cells->size + (stream->row_size ? 0 : rows * stream->per_row * sizeof *cells->offsets);
}

/* Adds a put of fixed-size cells if it continues the batch's last run, and the buffer has room. */
static inline bool batch_continue(struct batch *batch, const shore_ref *at, const shore_cells *cells)
{
    shore_run *last = &batch->runs[batch->run_count - 1];

    if (cells->size > batch->cells.capacity - batch->cells.size ||
        at->row != (batch->appending ? SHORE_APPEND : last->row + last->rows))
        return false;

    /* Scalars are copied without a call. */
    char *end = (char *)batch->cells.data + batch->cells.size;
    if (cells->size == sizeof(uint64_t))
        memcpy(end, cells->data, sizeof(uint64_t));
    else
        memcpy(end, cells->data, cells->size);
    batch->cells.size += cells->size;
    batch->cells.rows += at->rows;
    last->rows += at->rows;
    return true;
}

/* The rows that its runs lie among. Appended ones may be any. */
shore_run batch_span(const struct batch *batch);

/* Whether batch_add may be given this put. An empty batch takes any. */
bool batch_accepts(const struct batch *batch, const shore_ref *at, const shore_cells *cells);

/* Adds a put that has been checked. False, with the batch as it was, if memory ran out. */
bool batch_add(struct batch *batch, const shore_ref *at, const shore_cells *cells);

/* Runs the batch's task. `turn` may be NULL. */
shore_status batch_send(struct batch *batch, shore_turn *turn);

#endif
