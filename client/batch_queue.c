/* Sends batches so that they are committed in order. */
#include "batch_queue.h"

#include "core/clock.h"
#include "core/error.h"
#include "core/thread.h"

/* A smaller batch is mostly its commit, which cannot overlap. */
#define LEAST_EARLY SHORE_MIB(1)

/* In seconds. An early batch may hold what the one before it waits for, such as a daemon's memory. So it soon gives
 * way, and for a while no other is sent early. */
#define TURN_PATIENCE 0.25
#define RESPITE 10.0

struct place {
    shore_turn turn; /* first, so that its callback finds the place */
    struct batch_queue *queue;
    uint64_t ticket;
};

void batch_queue_init(struct batch_queue *queue, pthread_mutex_t *mutex)
{
    *queue = (struct batch_queue){mutex, PTHREAD_COND_INITIALIZER};
    TAILQ_INIT(&queue->waiting);
}

uint64_t batch_queue_add(struct batch_queue *queue, struct batch *batch)
{
    TAILQ_INSERT_TAIL(&queue->waiting, batch, in_line);
    queue->bytes += batch_footprint(batch);
    return ++queue->issued;
}

/* The placer keeps what overwrites from a volatile tier, and can tell that only from committed rows. */
static bool may_go_early(const struct batch_queue *queue, const struct batch *batch)
{
    return batch->cells.size >= LEAST_EARLY && !batch->overwrites && !queue->given_up &&
           clock_now() >= queue->single_until;
}

bool batch_queue_is_ready(const struct batch_queue *queue)
{
    const struct batch *next = TAILQ_FIRST(&queue->waiting);

    return next && (queue->taken == queue->served || may_go_early(queue, next));
}

bool batch_queue_could_overlap(const struct batch_queue *queue)
{
    const struct batch *last = TAILQ_LAST(&queue->waiting, batches);

    return last && queue->issued - queue->served > 1 && may_go_early(queue, last);
}

struct batch *batch_queue_take(struct batch_queue *queue)
{
    struct batch *batch = TAILQ_FIRST(&queue->waiting);

    TAILQ_REMOVE(&queue->waiting, batch, in_line);
    queue->taken++;
    return batch;
}

static bool is_first(const struct place *place)
{
    return place->queue->served + 1 == place->ticket;
}

static shore_status await_turn(shore_turn *turn)
{
    const struct place *place = (struct place *)turn;
    struct batch_queue *queue = place->queue;
    struct timespec deadline = shore_timespec(clock_now() + TURN_PATIENCE);
    SHORE_LOCKED(queue->mutex);

    while (!is_first(place) && thread_wait_until(&queue->progress, queue->mutex, deadline))
        continue;
    turn->come = is_first(place);
    return turn->come ? SHORE_OK : fail(SHORE_BUSY, "a batch gave way to the one before it");
}

static shore_status send_unlocked(const struct batch_queue *queue, struct batch *batch, shore_turn *turn)
{
    if (queue->given_up)
        return fail(SHORE_TIMEOUT, "an earlier batch has timed out");

    pthread_mutex_unlock(queue->mutex);
    shore_status status = batch_send(batch, turn);
    pthread_mutex_lock(queue->mutex);
    return status;
}

shore_status batch_queue_send(struct batch_queue *queue, struct batch *batch)
{
    struct place place = {{await_turn}, queue, queue->taken};

    place.turn.come = is_first(&place);
    shore_status status = send_unlocked(queue, batch, &place.turn);
    while (!is_first(&place))
        pthread_cond_wait(&queue->progress, queue->mutex);

    /* Whatever the failure, nothing was changed before the turn. */
    if (status != SHORE_OK && !place.turn.come) {
        queue->single_until = clock_now() + RESPITE;
        status = send_unlocked(queue, batch, NULL);
    }

    queue->given_up = queue->closing && status == SHORE_TIMEOUT;
    queue->bytes -= batch_footprint(batch);
    queue->served++;
    pthread_cond_broadcast(&queue->progress);
    return status;
}

shore_status batch_queue_await_progress(struct batch_queue *queue)
{
    if (thread_wait_until(&queue->progress, queue->mutex, clock_deadline()))
        return SHORE_OK;
    return fail(SHORE_TIMEOUT, "timed out waiting for earlier buffered puts, which may still be committed");
}

shore_status batch_queue_await(struct batch_queue *queue, uint64_t ticket)
{
    shore_status status = SHORE_OK;

    while (status == SHORE_OK && queue->served < ticket)
        status = batch_queue_await_progress(queue);
    return status;
}
