/* The stream through which a task's cells pass between the daemon and its client. */
#ifndef SHORE_DAEMON_TRANSFER_H
#define SHORE_DAEMON_TRANSFER_H

#include <shore/builtin/stream.h>
#include <shore/client.h>

#include "../network/piece.h"

struct exchange;

struct transfer {
    shore_stream stream;       /* first, so that its callbacks find the transfer */
    struct exchange *exchange; /* NULL unless a task has joined it */
    struct pairing last_resort;
    struct path path;
    bool unmap;   /* the area's pages, at the end */
    char *buffer; /* for one piece, where there is no area */
    uint64_t charged;
    uint64_t allowed;
    uint64_t begun; /* counts of pieces */
    uint64_t ended;

    struct piece asked[WIRE_DEPTH];
    struct letter letter; /* which brought `piece` */
    struct piece piece;   /* put: the one that was taken. Get: the one that is held back, since it may be the last */
    bool enclosed;        /* put: all cells came with the request, as `piece` */
    bool held;
};

/* The `join` of a shore_client. */
shore_status transfer_join(shore_client *client, uint64_t size, shore_stream **stream);

/* Adds what is left of a get's result to the header of its reply. */
shore_status transfer_conclude(struct transfer *transfer, json_t *header, shore_bytes *attachment);

/* Leaves it ready for another attempt. After success it first waits until the client has all that was sent. */
void transfer_end(struct transfer *transfer, shore_status status);

#endif
