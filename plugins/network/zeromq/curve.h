/* CURVE keys, and the thread that tells libzmq which of them may connect. */
#ifndef SHORE_ZEROMQ_CURVE_H
#define SHORE_ZEROMQ_CURVE_H

#include <pthread.h>

#include "network.h"

struct doorkeeper {
    void *socket; /* NULL unless it runs */
    const shore_guard *guard;
    pthread_t thread;
};

shore_status curve_make_keys(void *instance, shore_key_pair *keys);

/* False if the option was refused. */
bool curve_set_key(void *socket, int option, const shore_key *key);

/* An admitted key becomes the connection's property User-Id. */
shore_status doorkeeper_start(struct doorkeeper *doorkeeper, const struct network *network, const shore_guard *guard);

/* The context must have been shut down. */
void doorkeeper_stop(struct doorkeeper *doorkeeper);

#endif
