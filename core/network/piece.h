/* A piece of a task's cells, as a message announces it. */
#ifndef SHORE_CORE_NETWORK_PIECE_H
#define SHORE_CORE_NETWORK_PIECE_H

#include "networks.h"
#include "wire.h"

/* The way that one task's cells take. */
struct path {
    const struct pairing *carrier; /* unless there is an area */
    char *area;                    /* in memory that both sides share, or NULL */
    size_t area_size;
};

struct piece {
    uint64_t offset; /* in the stream */
    uint64_t size;
    const void *data;
    bool has_checksum;
    uint64_t checksum;
};

void piece_compute_checksum(struct piece *piece);

/* Adds the piece to a header. If the path has an area, the data lies in it. */
shore_status piece_announce(const struct path *path, const struct piece *piece, json_t *header,
                            shore_bytes *attachment);

/* Reads all but the data. */
shore_status piece_read(const struct letter *letter, struct piece *piece);

/* Sets the data, which lasts as long as the letter, the area and `room`. Without an area, that has the piece's size. */
shore_status piece_fetch(const struct path *path, const struct letter *letter, void *room, struct piece *piece);

shore_status piece_verify(const struct piece *piece);

#endif
