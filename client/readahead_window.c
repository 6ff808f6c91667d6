/* Rows of one column that were read ahead, or are being read. */
#include "readahead_window.h"

#include <sys/param.h>

#include "core/cells.h"
#include "request.h"

enum {
    CACHE_LINE = 64,
    MOST_PREFETCHED = 8192
};

static shore_status fetch(void *context, size_t index)
{
    struct readahead_window *window = context;
    struct job job = {.dictionary = window->dictionary, .cells = &window->cells};

    (void)index;
    window->renewals = window->link->renewals;
    shore_status status = window->link->run(window->link, &job);
    window->stamp = link_has_processed(&job) ? (shore_stamp){0} : job.stamp;
    json_decref(job.reply);
    window->trusted_until = job.trusted_until;
    window->column_rows = job.column_rows;
    return status;
}

bool readahead_window_start(struct readahead_window *window, struct link *link, const struct stream *stream,
                            shore_run run, size_t size)
{
    window->link = link;
    window->run.rows = 0;
    free(window->cells.offsets);
    window->cells.offsets = NULL;
    if (window->cells.capacity < size) {
        link->release(link, window->cells.data);
        window->cells.data = stream->row_size ? link->allocate(link, size) : cells_allocate(size);
        window->cells.capacity = window->cells.data ? size : 0;
    }

    window->dictionary = window->cells.data ? request_for_rows(stream->dictionary, run.row, run.rows) : NULL;
    if (!window->dictionary)
        return false;
    json_object_del(window->dictionary, "wait");
    window->run = run;
    window->fetching = true;
    pool_start(link->pool, &window->work, fetch, window);
    return true;
}

void readahead_window_finish(struct readahead_window *window, const struct stream *stream)
{
    if (!window->fetching)
        return;

    shore_status status = pool_finish(window->link->pool, &window->work);
    if (status != SHORE_OK || !window->stamp.changed || !stream || !stream_has_layout(stream, &window->cells))
        window->run.rows = 0;
    json_decref(window->dictionary);
    window->fetching = false;
}

void readahead_window_clear(struct readahead_window *window)
{
    readahead_window_finish(window, NULL);
    if (window->link)
        window->link->release(window->link, window->cells.data);
    free(window->cells.offsets);
    window->cells = (shore_cells){0};
    window->run.rows = 0;
}

/* Another core has filled the window. The next rows come over while the caller works on these. */
static void prefetch(const struct readahead_window *window, uint64_t start, uint64_t size)
{
    uint64_t end = MIN(start + MIN(size, MOST_PREFETCHED), window->cells.size);

    for (uint64_t at = start; at < end; at += CACHE_LINE)
        __builtin_prefetch((const char *)window->cells.data + at, 0, 2);
}

bool readahead_window_copy(const struct readahead_window *window, const struct stream *stream, const shore_ref *at,
                           shore_cells *cells)
{
    uint64_t start = (at->row - window->run.row) * stream->row_size;
    uint64_t size = at->rows * stream->row_size;

    if (stream->row_size == 0) {
        const uint64_t *offsets = window->cells.offsets + (at->row - window->run.row) * stream->per_row;
        uint64_t elements = at->rows * stream->per_row;

        cells->offsets = malloc((elements + 1) * sizeof *offsets);
        if (!cells->offsets)
            return false;
        start = offsets[0];
        size = offsets[elements] - start;
        for (uint64_t i = 0; i <= elements; i++)
            cells->offsets[i] = offsets[i] - start;
    }
    if (cells_reserve(cells, size) != SHORE_OK) {
        free(cells->offsets);
        cells->offsets = NULL;
        return false;
    }

    memcpy(cells->data, (char *)window->cells.data + start, size);
    prefetch(window, start + size, size);
    stream_describe(stream, cells);
    cells->rows = at->rows;
    return true;
}
