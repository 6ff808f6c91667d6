/* Sends batches so that they are committed in order. A large one is written while the one before it is under way. */
#ifndef SHORE_CLIENT_BATCH_QUEUE_H
#define SHORE_CLIENT_BATCH_QUEUE_H

#include <pthread.h>

#include "batch.h"

TAILQ_HEAD(batches, batch);

/* Its owner holds the mutex for every call. Those that wait or send let go of it meanwhile. */
struct batch_queue {
    pthread_mutex_t *mutex;
    pthread_cond_t progress;
    struct batches waiting;
    size_t bytes;    /* of the buffers of those that wait or are under way */
    uint64_t issued; /* tickets */
    uint64_t taken;
    uint64_t served;
    double single_until; /* until then no two are under way at once */
    bool closing;        /* set by its owner */
    bool given_up;       /* a batch timed out while it was closing, so the rest are not tried */
};

void batch_queue_init(struct batch_queue *queue, pthread_mutex_t *mutex);

/* Returns the batch's ticket. */
uint64_t batch_queue_add(struct batch_queue *queue, struct batch *batch);

/* Whether the next batch may be sent now. */
bool batch_queue_is_ready(const struct batch_queue *queue);

/* Whether a second thread would find work. */
bool batch_queue_could_overlap(const struct batch_queue *queue);

/* Takes the next batch from a queue that is ready. The caller must send it. */
struct batch *batch_queue_take(struct batch_queue *queue);

/* Returns when the batch that was just taken, and all before it, have been committed or lost. */
shore_status batch_queue_send(struct batch_queue *queue, struct batch *batch);

/* The deadline is for each batch, so a long queue that moves is no failure. */
shore_status batch_queue_await_progress(struct batch_queue *queue);
shore_status batch_queue_await(struct batch_queue *queue, uint64_t ticket);

#endif
