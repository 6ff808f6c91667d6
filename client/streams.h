/* A table of streams: what a handle remembers of successive calls on one column with the same options. */
#ifndef SHORE_CLIENT_STREAMS_H
#define SHORE_CLIENT_STREAMS_H

#include <shore/extent.h>

#include "shore.h"

enum {
    MOST_STREAMS = 16384, /* in a table; each takes a few KiB */
    STREAM_BUCKETS = 4096
};

/* The first member of whatever its owner keeps for a column. */
struct stream {
    struct stream *next_in_bucket;
    char *doid;
    char *column;
    char *options;      /* as the caller wrote them, or NULL */
    json_t *dictionary; /* a task's, made from those; NULL until stream_adopt succeeds */
    shore_layout layout;
    uint64_t per_row;  /* elements */
    uint64_t row_size; /* 0 for strings and bytes */
};

/* Not thread-safe: its owner locks it. */
struct streams {
    struct stream *buckets[STREAM_BUCKETS];
    struct stream *last; /* the one found last */
    size_t count;
};

struct stream *streams_search(struct streams *streams, const shore_ref *at);

static inline bool stream_is(const struct stream *stream, const shore_ref *at)
{
    return strcmp(stream->column, at->column) == 0 && strcmp(stream->doid, at->doid) == 0;
}

/* NULL if the column has none. */
static inline struct stream *streams_find(struct streams *streams, const shore_ref *at)
{
    return streams->last && stream_is(streams->last, at) ? streams->last : streams_search(streams, at);
}

/* Adds a zeroed struct of `size` bytes that begins with a stream. NULL if memory ran out. */
struct stream *streams_add(struct streams *streams, const shore_ref *at, size_t size);

/* Visits every stream, and frees those for which the visitor returns true. */
void streams_visit(struct streams *streams, bool (*visit)(struct stream *stream, void *context), void *context);

/* Makes a call that succeeded the model for the next ones. False if memory ran out. */
bool stream_adopt(struct stream *stream, const char *options, json_t *dictionary, const shore_cells *cells);

static inline bool stream_has_options(const struct stream *stream, const char *options)
{
    return stream->dictionary &&
           (stream->options && options ? strcmp(stream->options, options) == 0 : stream->options == options);
}

static inline bool stream_has_layout(const struct stream *stream, const shore_cells *cells)
{
    bool same = cells->datatype == stream->layout.datatype && cells->ndim == stream->layout.ndim;

    for (uint32_t axis = 0; same && axis < cells->ndim; axis++)
        same = cells->shape[axis] == stream->layout.shape[axis];
    return same;
}

/* Sets the datatype and the shape of cells to the stream's. */
static inline void stream_describe(const struct stream *stream, shore_cells *cells)
{
    cells->datatype = stream->layout.datatype;
    cells->ndim = stream->layout.ndim;
    memcpy(cells->shape, stream->layout.shape, sizeof cells->shape);
}

#endif
