/* Notices small gets that go through a column in order, and reads the rows that come next.
 *
 * Each column has two windows: gets are served from one while the other is read. They grow while the gets go on in
 * order, and start small again when they do not, or when a commit has made a window stale.
 */
#include "readahead.h"

#include <sys/param.h>

#include "core/cells.h"
#include "core/thread.h"
#include "readahead_window.h"

enum {
    GROWTH = 4,
    STRING_ALLOWANCE = 4
};

/* Bytes. A larger get is worth a task, unless that would have to copy the cells too. */
#define LARGEST_GET SHORE_KIB(512)
#define LARGEST_SHARED_GET SHORE_MIB(8)
#define LARGEST_WINDOW SHORE_MIB(4)
#define ALL_WINDOWS SHORE_MIB(40)

struct input {
    struct stream stream;
    struct readahead_window windows[2];
    struct readahead_window *current;
    struct readahead_window *next;
    uint64_t following;   /* the row after the last get's */
    uint64_t column_rows; /* as last seen */
    uint64_t row_size;    /* for strings and bytes, a generous guess */
    uint64_t reach;       /* the rows in the last window; 0 until the gets are seen to be in order */
    uint64_t granted;     /* the size that each window may have */
    uint64_t last_use;
    bool busy; /* a thread is at its windows without the mutex */
};

struct readahead {
    struct link *link;
    uint64_t largest_get;
    pthread_mutex_t mutex;
    struct streams inputs;
    uint64_t granted; /* to all windows */
    uint64_t clock;
    uint64_t evicted_at;
    uint64_t unused_before; /* an input that was last used before this is evicted */
};

struct readahead *readahead_new(struct link *link)
{
    struct readahead *readahead = calloc(1, sizeof *readahead);

    if (readahead) {
        readahead->link = link;
        readahead->largest_get = link->shares_memory ? LARGEST_SHARED_GET : LARGEST_GET;
        pthread_mutex_init(&readahead->mutex, NULL);
    }
    return readahead;
}

static void empty(struct readahead *readahead, struct input *input)
{
    readahead_window_clear(input->current);
    readahead_window_clear(input->next);
    readahead->granted -= 2 * input->granted;
    input->granted = input->reach = 0;
}

static bool evict_if_unused(struct stream *stream, void *context)
{
    struct readahead *readahead = context;
    struct input *input = (struct input *)stream;

    if (input->busy || input->last_use >= readahead->unused_before)
        return false;
    empty(readahead, input);
    return true;
}

static void evict_before(struct readahead *readahead, uint64_t tick)
{
    readahead->evicted_at = readahead->clock;
    readahead->unused_before = tick;
    streams_visit(&readahead->inputs, evict_if_unused, readahead);
}

/* Evicts the inputs that have not been used while all the others, several times over, might have needed rows. That
 * takes a visit to each, so it waits until as many ticks have paid for it. */
static void evict_unused(struct readahead *readahead)
{
    uint64_t patience = GROWTH * readahead->inputs.count;

    if (readahead->clock - readahead->evicted_at >= readahead->inputs.count)
        evict_before(readahead, MAX(readahead->clock, patience) - patience);
}

void readahead_destroy(struct readahead *readahead)
{
    if (!readahead)
        return;
    evict_before(readahead, UINT64_MAX);
    free(readahead);
}

/* Lets the next windows grow, as far as memory allows. Returns their rows: a multiple of the get's. */
static uint64_t grow(struct readahead *readahead, struct input *input, uint64_t rows)
{
    uint64_t wanted =
        MIN(GROWTH * MAX(input->reach, rows) * input->row_size, MAX(LARGEST_WINDOW, rows * input->row_size));

    if (wanted > input->granted && readahead->granted + 2 * (wanted - input->granted) > ALL_WINDOWS)
        evict_unused(readahead);

    /* The last of the memory goes in small shares, so that every column gets some. */
    uint64_t more = MIN(MAX(wanted, input->granted) - input->granted, (ALL_WINDOWS - readahead->granted) / 8);
    input->granted += more;
    readahead->granted += 2 * more;
    return MIN(wanted, input->granted) / input->row_size / rows * rows;
}

static bool start(struct readahead *readahead, struct input *input, uint64_t row)
{
    uint64_t rows = MIN(input->reach, MAX(input->column_rows, row) - row);

    input->next->run.rows = 0;
    return rows > 0 && readahead_window_start(input->next, readahead->link, &input->stream, (shore_run){row, rows},
                                              input->reach * input->row_size);
}

/* Makes the current window one with the get's rows, as they were at some time since the get began. */
static bool advance(struct readahead *readahead, struct input *input, const shore_ref *at, bool streaming)
{
    struct readahead_window *window = input->next;

    readahead_window_finish(window, &input->stream);
    if (!readahead_window_spans(window, at) || !readahead_window_is_fresh(window)) {
        streaming = false;
        if (start(readahead, input, at->row))
            readahead_window_finish(window, &input->stream);
    }

    input->next = input->current;
    input->current = window;
    input->next->run.rows = 0;
    if (!readahead_window_spans(window, at))
        return false;

    input->column_rows = window->column_rows;
    if (streaming || window->run.rows * input->row_size >= LARGEST_GET)
        start(readahead, input, window->run.row + window->run.rows);
    return true;
}

/* Called with the mutex held, which it lets go of meanwhile. */
static bool refill(struct readahead *readahead, struct input *input, const shore_ref *at)
{
    bool stale = input->current->run.rows > 0 && !readahead_window_is_fresh(input->current);
    bool in_order = input->reach > 0 && at->row >= input->following && at->row - input->following <= at->rows;

    if (!in_order || stale || at->rows > readahead->largest_get / input->row_size) {
        input->current->run.rows = input->reach = 0;
        return false;
    }

    input->last_use = ++readahead->clock;
    input->busy = true;
    input->reach = grow(readahead, input, at->rows);
    pthread_mutex_unlock(&readahead->mutex);
    bool ready = advance(readahead, input, at, input->current->run.rows > 0);
    pthread_mutex_lock(&readahead->mutex);
    input->busy = false;

    if (!ready)
        input->reach = 0;
    return ready;
}

bool readahead_serve(struct readahead *readahead, const shore_ref *at, shore_cells *cells, const char *options)
{
    SHORE_LOCKED(&readahead->mutex);

    struct input *input = (struct input *)streams_find(&readahead->inputs, at);
    if (!input || input->busy || at->rows == 0 || !stream_has_options(&input->stream, options))
        return false;
    if ((!readahead_window_spans(input->current, at) || !readahead_window_is_fresh(input->current)) &&
        !refill(readahead, input, at))
        return false;

    input->following = at->row + at->rows;
    input->last_use = readahead->clock;
    return readahead_window_copy(input->current, &input->stream, at, cells);
}

static struct input *add_input(struct readahead *readahead, const shore_ref *at)
{
    struct input *input = NULL;

    /* Those that are there stay while they are in use, or a reader of more columns would find none of them again. */
    if (readahead->inputs.count >= MOST_STREAMS) {
        readahead->clock++;
        evict_unused(readahead);
    }
    if (readahead->inputs.count < MOST_STREAMS)
        input = (struct input *)streams_add(&readahead->inputs, at, sizeof *input);
    if (input) {
        input->current = &input->windows[0];
        input->next = &input->windows[1];
        input->following = SHORE_APPEND;
    }
    return input;
}

void readahead_observe(struct readahead *readahead, const shore_ref *at, const char *options, const struct job *job)
{
    const shore_cells *cells = job->cells;

    /* A window does not wait, so it would fill rows that such a get is to wait for. */
    if (json_object_get(job->dictionary, "wait") && json_object_get(job->dictionary, "fill"))
        return;
    if (cells->rows == 0 || cells->size > readahead->largest_get || cells_per_row(cells) == 0 || !job->stamp.changed)
        return;
    SHORE_LOCKED(&readahead->mutex);

    struct input *input = (struct input *)streams_find(&readahead->inputs, at);
    if (!input && at->row + cells->rows < job->column_rows)
        input = add_input(readahead, at);
    if (!input || input->busy)
        return;
    if (!stream_has_options(&input->stream, options) || !stream_has_layout(&input->stream, cells)) {
        empty(readahead, input);
        stream_adopt(&input->stream, options, job->dictionary, cells);
    }

    input->row_size = input->stream.row_size;
    if (input->row_size == 0)
        input->row_size =
            STRING_ALLOWANCE * (cells->size / cells->rows + input->stream.per_row * sizeof *cells->offsets);
    input->reach = at->row == input->following ? cells->rows : 0;
    input->following = at->row + cells->rows;
    input->column_rows = job->column_rows;
    input->last_use = ++readahead->clock;
}
