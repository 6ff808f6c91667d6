/* A handle's connections to its daemon: one for each call that is under way, so that none waits for another. */
#ifndef SHORE_CLIENT_REMOTE_LINES_H
#define SHORE_CLIENT_REMOTE_LINES_H

#include <pthread.h>

#include "core/network/networks.h"

/* What it points to outlives the line. */
struct way {
    const char *url;
    const shore_key_pair *keys;
    const shore_key *server_key;
    const char *via; /* the id of the peer that the daemon there is to relay to, or NULL */
};

/* For one thread at a time. */
struct line {
    struct line *next;
    const shore_message_network *network;
    void *channel; /* NULL after it has hung up */
    struct way way;
    uint64_t requests;   /* the id of the last */
    char request_id[33]; /* with the serial, it keeps a change that is sent again from being made twice */
    uint64_t serial;
};

/* Thread-safe. */
struct lines {
    pthread_mutex_t mutex;
    pthread_cond_t returned;
    struct line *idle;
    size_t count;
};

/* The caller gives *line back, unless it is NULL, whatever the result. */
shore_status lines_take(struct lines *lines, struct line **line);
void lines_give(struct lines *lines, struct line *line);

/* Does nothing if it is connected by that way. */
shore_status line_connect(struct line *line, const struct networks *networks, struct way way);

/* Drops whatever has not been sent. */
void line_hang_up(struct line *line);

/* All must have been given back. */
void lines_close(struct lines *lines);

#endif
