/* Puts a get's cells together from the pieces that the daemon sends. */
#ifndef SHORE_CLIENT_REMOTE_DOWNLOAD_H
#define SHORE_CLIENT_REMOTE_DOWNLOAD_H

#include "core/network/piece.h"

struct download {
    shore_cells *cells;
    void *own_buffer; /* the caller's, or NULL */
    size_t allocated;
    uint64_t offsets_size;
    uint64_t offsets_received; /* some come twice */
    uint64_t content_received;
    bool begun;
};

static inline struct download download_new(shore_cells *cells)
{
    return (struct download){cells, cells->data};
}

/* Takes the description, and the piece if there is one, from a "piece" or a "reply". */
shore_status download_take(struct download *download, const struct path *path, const struct letter *letter);

/* After a failure: frees what it has allocated. */
void download_undo(struct download *download);

#endif
