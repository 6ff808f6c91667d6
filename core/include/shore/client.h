/* What stages see of a daemon's client: who it is, and the way to it while its task runs. */
#ifndef SHORE_CLIENT_ABI_H
#define SHORE_CLIENT_ABI_H

#include <shore/catalog.h>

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

struct shore_task;
struct shore_source;

typedef struct shore_client shore_client;
struct shore_client {
    size_t size;
    const char *name;
    json_t *rights; /* "read" and "write", lists of doid prefixes; "admin", "control" and "peer", bools */

    /* Joins the task to the transfer of about `size` bytes. The stream lasts as long as the task. */
    shore_status (*join)(shore_client *client, uint64_t size, shore_stream **stream);
    /* Tells the client that its task has begun. */
    void (*go_ahead)(shore_client *client, json_t *dictionary);
    /* Tells the client that its task has succeeded. Only the first time counts. */
    void (*reply)(shore_client *client, json_t *dictionary, json_t *reply, const shore_view *view);
    /* Has the daemon do "status", "reload" or "stop", and adds to `reply`. */
    shore_status (*control)(shore_client *client, const char *operation, json_t *reply);
    /* Shows the task to the daemon's router. The core calls it. */
    shore_status (*route)(shore_client *client, struct shore_task *task);
    /* As the router's, in <shore/router.h>. The core calls it. */
    shore_status (*open_distant)(shore_client *client, struct shore_task *task, const shore_name *name, json_t *request,
                                 json_t *description, const struct shore_source **source);
};

#endif
