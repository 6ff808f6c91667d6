/* Rows of one column that were read ahead, or are being read. */
#ifndef SHORE_CLIENT_READAHEAD_WINDOW_H
#define SHORE_CLIENT_READAHEAD_WINDOW_H

#include <stdatomic.h>

#include <shore/builtin/catalog.h>

#include "core/clock.h"
#include "core/pool.h"
#include "link.h"
#include "streams.h"

/* Starts zeroed. For one thread at a time. */
struct readahead_window {
    shore_run run; /* no rows if it holds nothing */
    shore_cells cells;
    shore_stamp stamp;
    double trusted_until;
    unsigned renewals;
    uint64_t column_rows;
    bool fetching;
    struct link *link;
    json_t *dictionary;
    struct pool_work work;
};

/* Starts to read the run, in the background, into a buffer of `size` bytes. False if memory ran out. */
bool readahead_window_start(struct readahead_window *window, struct link *link, const struct stream *stream,
                            shore_run run, size_t size);

/* Waits for the read, and helps with it. The window is empty if that failed. */
void readahead_window_finish(struct readahead_window *window, const struct stream *stream);

/* Frees its memory too. */
void readahead_window_clear(struct readahead_window *window);

static inline bool readahead_window_spans(const struct readahead_window *window, const shore_ref *at)
{
    return at->row >= window->run.row && at->rows <= window->run.rows &&
           at->row - window->run.row <= window->run.rows - at->rows;
}

/* Whether nothing has been committed to the column since it was read, as far as the get asks to know. */
static inline bool readahead_window_is_fresh(const struct readahead_window *window)
{
    return *window->stamp.changed <= window->stamp.sequence && window->renewals == window->link->renewals &&
           (window->trusted_until == 0 || clock_now() < window->trusted_until);
}

/* Completes a get of rows that it spans. False, with nothing allocated, if they do not fit or memory ran out. */
bool readahead_window_copy(const struct readahead_window *window, const struct stream *stream, const shore_ref *at,
                           shore_cells *cells);

#endif
