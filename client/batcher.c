/* Gathers a handle's buffered puts into batches, and has threads send them. */
#include "batcher.h"

#include <sys/param.h>

#include "batch_queue.h"
#include "core/cells.h"
#include "core/clock.h"
#include "core/options.h"
#include "core/thread.h"
#include "losses.h"

enum {
    MOST_SENDERS = 2,
    MOST_SPARES = 4,
    NEWCOMERS_PER_SWEEP = 256
};

/* A larger put gains nothing from being copied first, unless a daemon can work on it meanwhile. */
#define LARGEST_PUT SHORE_MIB(1)

/* Bytes of buffers. A put waits while the queue has more than a full batch for each sender, and the slack. */
#define MOST_OPEN SHORE_MIB(32)
#define QUEUE_SLACK SHORE_MIB(1)

/* In seconds. It leaves the commit the rest of the second that `ack` promises. */
#define OLDEST_BATCH 0.4

struct output {
    struct stream stream;
    struct batch *open;
    size_t unsent;   /* batches, the open one too */
    uint64_t ticket; /* of its last queued batch */
    uint64_t reach;  /* past the rows of its queued batches */
    uint64_t low;    /* the rows that are unsent or lost lie within [low, high), and the open batch's last run */
    uint64_t high;
    bool lost;
    bool hungry; /* its last batch was filled */
};

struct batcher {
    struct link *link;
    uint64_t largest_put;
    pthread_mutex_t mutex;
    pthread_cond_t work;
    pthread_t threads[MOST_SENDERS];
    atomic_uint senders;

    struct streams outputs;
    uint64_t newcomers;  /* in a row that have found it full */
    struct batches open; /* oldest first */
    struct batch_queue queue;
    struct batches spares;
    size_t spare_count;
    size_t open_bytes;
    struct losses losses;
};

struct batcher *batcher_new(struct link *link)
{
    struct batcher *batcher = calloc(1, sizeof *batcher);
    if (!batcher)
        return NULL;

    batcher->link = link;
    batcher->largest_put = link->remote ? batch_size(link) : LARGEST_PUT;
    pthread_mutex_init(&batcher->mutex, NULL);
    pthread_cond_init(&batcher->work, NULL);
    TAILQ_INIT(&batcher->open);
    batch_queue_init(&batcher->queue, &batcher->mutex);
    TAILQ_INIT(&batcher->spares);
    return batcher;
}

static shore_run last_run(const struct batch *batch)
{
    return batch->appending ? (shore_run){0, SHORE_ROW_LIMIT} : batch->runs[batch->run_count - 1];
}

static void widen(struct output *output, shore_run run)
{
    output->low = output->low < output->high ? MIN(output->low, run.row) : run.row;
    output->high = MAX(output->high, run.row + run.rows);
}

static void *serve(void *argument);

static void add_sender(struct batcher *batcher)
{
    batcher->senders += thread_start(&batcher->threads[batcher->senders], "shore-batch", serve, batcher) == SHORE_OK;
}

static void submit(struct batcher *batcher, struct batch *batch)
{
    struct output *output = (struct output *)batch->stream;

    shore_run span = batch_span(batch);
    uint64_t reach = output->ticket > batcher->queue.served ? output->reach : 0;
    batch->overwrites = !batch->appending && span.row < reach;
    output->reach = MAX(reach, span.row + span.rows);

    widen(output, last_run(batch));
    output->open = NULL;
    output->hungry = batch->cells.size > batch_size(batcher->link) / 2;
    TAILQ_REMOVE(&batcher->open, batch, in_line);
    batcher->open_bytes -= batch_footprint(batch);
    output->ticket = batch_queue_add(&batcher->queue, batch);

    if (batcher->senders < MOST_SENDERS && batch_queue_could_overlap(&batcher->queue))
        add_sender(batcher);
    pthread_cond_signal(&batcher->work);
}

static void submit_all(struct batcher *batcher)
{
    while (!TAILQ_EMPTY(&batcher->open))
        submit(batcher, TAILQ_FIRST(&batcher->open));
}

static void recycle(struct batcher *batcher, struct batch *batch)
{
    if (batch->cells.capacity < batch_size(batcher->link) || batcher->spare_count == MOST_SPARES) {
        batch_destroy(batch);
        return;
    }
    TAILQ_INSERT_HEAD(&batcher->spares, batch, in_line);
    batcher->spare_count++;
}

/* Called with the mutex held, which it lets go of meanwhile. */
static void send_next(struct batcher *batcher)
{
    struct batch *batch = batch_queue_take(&batcher->queue);
    struct output *output = (struct output *)batch->stream;

    if (batch_queue_is_ready(&batcher->queue))
        pthread_cond_signal(&batcher->work);
    shore_status status = batch_queue_send(&batcher->queue, batch);
    if (status != SHORE_OK) {
        losses_add(&batcher->losses, batch, status);
        output->lost = true;
    }
    if (--output->unsent == 0 && !output->lost)
        output->low = output->high = 0;
    recycle(batcher, batch);
}

static void *serve(void *argument)
{
    struct batcher *batcher = argument;
    SHORE_LOCKED(&batcher->mutex);

    for (;;) {
        struct batch *oldest = TAILQ_FIRST(&batcher->open);

        if (oldest && clock_now() >= oldest->born + OLDEST_BATCH)
            submit(batcher, oldest);
        else if (batch_queue_is_ready(&batcher->queue))
            send_next(batcher);
        else if (batcher->queue.closing)
            return NULL; /* a thread that is still sending does the rest */
        else if (oldest)
            thread_wait_until(&batcher->work, &batcher->mutex, shore_timespec(oldest->born + OLDEST_BATCH));
        else
            pthread_cond_wait(&batcher->work, &batcher->mutex);
    }
}

static bool is_idle(struct stream *stream, void *context)
{
    const struct output *output = (struct output *)stream;

    (void)context;
    return output->unsent == 0 && !output->lost;
}

void batcher_admit(struct batcher *batcher, const shore_ref *at, const shore_cells *cells, const char *options,
                   json_t *dictionary)
{
    SHORE_LOCKED(&batcher->mutex);

    if (cells->size > batcher->largest_put || cells_per_row(cells) == 0)
        return;
    if (batcher->senders == 0)
        add_sender(batcher);

    struct stream *stream = streams_find(&batcher->outputs, at);
    if (!stream && batcher->outputs.count >= MOST_STREAMS && batcher->newcomers++ % NEWCOMERS_PER_SWEEP == 0)
        streams_visit(&batcher->outputs, is_idle, NULL);
    if (!stream && batcher->senders > 0 && batcher->outputs.count < MOST_STREAMS) {
        stream = streams_add(&batcher->outputs, at, sizeof(struct output));
        batcher->newcomers = 0;
    }
    if (!stream)
        return;

    if (((struct output *)stream)->open)
        submit(batcher, ((struct output *)stream)->open);
    stream_adopt(stream, options, dictionary, cells);
}

/* Whatever is doubtful is left to the corrector, which says what is wrong with it. */
static bool is_like_admitted(const struct stream *stream, const shore_ref *at, const shore_cells *cells,
                             const char *options, uint64_t largest)
{
    if (!stream_has_options(stream, options) || !stream_has_layout(stream, cells) || cells->size > largest ||
        at->rows == 0 || at->rows > largest || (at->row > SHORE_ROW_LIMIT - largest && at->row != SHORE_APPEND))
        return false;

    uint64_t size;
    if (stream->row_size > 0)
        return cells->data && !__builtin_mul_overflow(at->rows, stream->row_size, &size) && cells->size == size;
    return cells_check(cells, at->rows) == SHORE_OK && batch_load(stream, cells, at->rows) <= LARGEST_PUT;
}

static struct batch *new_batch(struct batcher *batcher, struct output *output, bool appending)
{
    struct batch *batch = output->hungry ? TAILQ_FIRST(&batcher->spares) : NULL;

    if (batch) {
        TAILQ_REMOVE(&batcher->spares, batch, in_line);
        batcher->spare_count--;
    } else {
        batch = calloc(1, sizeof *batch);
    }
    if (batch)
        batch_begin(batch, batcher->link, &output->stream, appending);
    return batch;
}

/* False if memory ran out. */
static bool add(struct batcher *batcher, struct output *output, const shore_ref *at, const shore_cells *cells)
{
    struct batch *batch = output->open ? output->open : new_batch(batcher, output, at->row == SHORE_APPEND);
    size_t counted = output->open ? batch_footprint(batch) : 0;

    if (output->open)
        widen(output, last_run(batch));
    bool added = batch && batch_add(batch, at, cells);
    if (!added && !output->open) {
        if (batch)
            batch_destroy(batch);
        return false;
    }

    if (!output->open) {
        if (TAILQ_EMPTY(&batcher->open))
            pthread_cond_signal(&batcher->work);
        TAILQ_INSERT_TAIL(&batcher->open, batch, in_line);
        output->open = batch;
        output->unsent++;
    }
    batcher->open_bytes += batch_footprint(batch) - counted;
    while (batcher->open_bytes > MOST_OPEN)
        submit(batcher, TAILQ_FIRST(&batcher->open));
    return added;
}

shore_status batcher_offer(struct batcher *batcher, const shore_ref *at, const shore_cells *cells, const char *options,
                           bool *taken)
{
    if (batcher->senders == 0)
        return SHORE_OK;
    SHORE_LOCKED(&batcher->mutex);

    /* Other threads may change anything during a wait, so each is followed by a fresh look. */
    for (;;) {
        struct output *output = (struct output *)streams_find(&batcher->outputs, at);
        if (!output || batcher->losses.failure.status != SHORE_OK ||
            !is_like_admitted(&output->stream, at, cells, options, batcher->largest_put))
            return SHORE_OK;

        *taken = output->open && output->stream.row_size > 0 && batch_continue(output->open, at, cells);
        if (*taken)
            return SHORE_OK;
        if (output->open && !batch_accepts(output->open, at, cells))
            submit(batcher, output->open);
        if (batcher->queue.bytes <= MOST_SENDERS * batch_size(batcher->link) + QUEUE_SLACK) {
            *taken = add(batcher, output, at, cells);
            return SHORE_OK;
        }

        shore_status status = options_adopt_timeout(output->stream.dictionary);
        if (status == SHORE_OK)
            status = batch_queue_await_progress(&batcher->queue);
        if (status != SHORE_OK)
            return status;
    }
}

static shore_status await_output(struct batcher *batcher, struct output *output)
{
    if (output->open)
        submit(batcher, output->open);
    return batch_queue_await(&batcher->queue, output->ticket);
}

static shore_status await_all(struct batcher *batcher)
{
    submit_all(batcher);
    return batch_queue_await(&batcher->queue, batcher->queue.issued);
}

shore_status batcher_await_put(struct batcher *batcher, const shore_ref *at)
{
    if (batcher->senders == 0)
        return SHORE_OK;
    SHORE_LOCKED(&batcher->mutex);

    /* A reservation comes after the rows of every column. */
    struct stream *stream = at->doid && at->column ? streams_find(&batcher->outputs, at) : NULL;
    shore_status status = SHORE_OK;
    if (stream)
        status = await_output(batcher, (struct output *)stream);
    else if (!at->column)
        status = await_all(batcher);
    return status == SHORE_OK ? losses_raise(&batcher->losses) : status;
}

shore_status batcher_await_get(struct batcher *batcher, const shore_ref *at)
{
    if (batcher->senders == 0)
        return SHORE_OK;
    SHORE_LOCKED(&batcher->mutex);

    struct output *output = (struct output *)streams_find(&batcher->outputs, at);
    if (!output)
        return SHORE_OK;
    if (output->open)
        widen(output, last_run(output->open));
    if (at->row >= output->high || (at->row <= output->low && at->rows <= output->low - at->row))
        return SHORE_OK;

    shore_status status = options_adopt_timeout(output->stream.dictionary);
    if (status == SHORE_OK)
        status = await_output(batcher, output);
    output = (struct output *)streams_find(&batcher->outputs, at);
    return status == SHORE_OK && output && output->lost ? losses_raise(&batcher->losses) : status;
}

shore_status batcher_await_all(struct batcher *batcher)
{
    SHORE_LOCKED(&batcher->mutex);

    return await_all(batcher);
}

static bool forget_loss(struct stream *stream, void *context)
{
    ((struct output *)stream)->lost = false;
    return is_idle(stream, context);
}

shore_status batcher_report(struct batcher *batcher)
{
    SHORE_LOCKED(&batcher->mutex);

    shore_status status = losses_raise(&batcher->losses);
    if (status != SHORE_OK) {
        batcher->losses = (struct losses){0};
        streams_visit(&batcher->outputs, forget_loss, NULL);
    }
    return status;
}

shore_status batcher_stop(struct batcher *batcher)
{
    pthread_mutex_lock(&batcher->mutex);
    submit_all(batcher);
    batcher->queue.closing = true;
    pthread_cond_broadcast(&batcher->work);
    pthread_mutex_unlock(&batcher->mutex);

    for (unsigned i = 0; i < batcher->senders; i++)
        pthread_join(batcher->threads[i], NULL);
    return batcher_report(batcher);
}

void batcher_destroy(struct batcher *batcher)
{
    if (!batcher)
        return;

    streams_visit(&batcher->outputs, forget_loss, NULL);
    for (struct batch *batch = TAILQ_FIRST(&batcher->spares), *next; batch; batch = next) {
        next = TAILQ_NEXT(batch, in_line);
        batch_destroy(batch);
    }
    free(batcher);
}
