/* How the cells of a daemon's client reach its task. */
#ifndef SHORE_STREAM_H
#define SHORE_STREAM_H

#include <shore/plugin.h>

/* A task's cells on their way from or to the client, as a run of bytes. For strings and bytes that is the offsets and
 * then the content. They pass in pieces, and one thread at a time handles them. */
typedef struct shore_stream shore_stream;
struct shore_stream {
    uint64_t piece_size; /* the largest */
    unsigned depth;      /* how many may be asked for and not yet released */

    /* Put. Pieces are taken in the order in which they were asked for, and each is released before the next is taken.
     * The client may be able to change one meanwhile; release fails if it did. */
    shore_status (*ask)(shore_stream *stream, uint64_t offset, size_t size);
    shore_status (*take)(shore_stream *stream, const void **data);
    shore_status (*release)(shore_stream *stream);

    /* Get. The task's cells must describe the result by the time that `room` is called. */
    shore_status (*room)(shore_stream *stream, size_t size, void **buffer);
    void (*give)(shore_stream *stream, uint64_t offset);

    /* Lets the task hold this many bytes besides its pieces, in place of what it was allowed before. */
    shore_status (*allow)(shore_stream *stream, uint64_t size);
};

/* The bytes of offsets with which a stream of these cells starts. */
static inline uint64_t shore_offsets_size(const shore_cells *cells, uint64_t rows)
{
    for (uint32_t axis = 0; axis < cells->ndim; axis++)
        rows *= cells->shape[axis];
    return shore_datatype_size(cells->datatype) || rows == 0 ? 0 : (rows + 1) * sizeof *cells->offsets;
}

#endif
