/* A few threads that share work with their callers. */
#include "pool.h"

#include <sched.h>
#include <stdatomic.h>
#include <sys/param.h>

#include "clock.h"
#include "thread.h"

enum {
    DEFAULT_WIDTH = 4
};

/* Waking a sleeping core takes about as long as a step, so an idle thread first polls for this many seconds. */
#define POLL_TIME 300e-6

struct pool {
    pthread_mutex_t mutex;
    pthread_cond_t changed;
    atomic_uint changes;
    TAILQ_HEAD(, pool_work) queue; /* work with steps yet to begin; background work comes last */
    unsigned width;
    unsigned started;
    unsigned serving;
    bool stopping;
    pthread_t threads[POOL_MAX_WIDTH];
};

/* The other threads are busy with the steps beside this one. */
static _Thread_local bool in_shared_step;

unsigned pool_cores(void)
{
    cpu_set_t cores;

    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? (unsigned)CPU_COUNT(&cores) : DEFAULT_WIDTH;
}

struct pool *pool_new(unsigned width)
{
    struct pool *pool = calloc(1, sizeof *pool);

    if (!pool)
        return NULL;
    if (width == 0)
        width = MIN(pool_cores(), DEFAULT_WIDTH);
    pool->width = MIN(width, POOL_MAX_WIDTH);
    pthread_mutex_init(&pool->mutex, NULL);
    pthread_cond_init(&pool->changed, NULL);
    TAILQ_INIT(&pool->queue);
    return pool;
}

unsigned pool_width(const struct pool *pool)
{
    return in_shared_step ? 1 : pool->width;
}

static void announce(struct pool *pool)
{
    atomic_fetch_add(&pool->changes, 1);
    pthread_cond_broadcast(&pool->changed);
}

static void await_change(struct pool *pool)
{
    unsigned seen = atomic_load(&pool->changes);
    double until = clock_now() + POLL_TIME;

    pthread_mutex_unlock(&pool->mutex);
    while (atomic_load(&pool->changes) == seen && clock_now() < until)
        sched_yield();
    pthread_mutex_lock(&pool->mutex);

    if (atomic_load(&pool->changes) == seen)
        pthread_cond_wait(&pool->changed, &pool->mutex);
}

/* Each thread has a share of the steps, and helps with the others' only after it. So it goes through files in order,
 * and finds its part of a buffer that is used again in its own core's cache. The caller's lane is 0. */
static size_t take_step(const struct pool *pool, struct pool_work *work, unsigned lane)
{
    size_t share = howmany(work->count, pool->width);

    while (work->taken[lane] == share || lane * share + work->taken[lane] >= work->count)
        lane = (lane + 1) % pool->width;
    work->started++;
    return lane * share + work->taken[lane]++;
}

/* Called with the mutex held, which it lets go of meanwhile. */
static void run_next_step(struct pool *pool, struct pool_work *work, unsigned lane)
{
    size_t index = take_step(pool, work, lane);
    bool skipped = work->failure.status != SHORE_OK;
    double own_timeout = clock_timeout();
    bool was_in_step = in_shared_step;

    if (work->started == work->count)
        TAILQ_REMOVE(&pool->queue, work, link);

    pthread_mutex_unlock(&pool->mutex);
    clock_set_timeout(work->timeout);
    in_shared_step = !work->background;
    shore_status status = skipped ? SHORE_OK : work->step(work->context, index);
    in_shared_step = was_in_step;
    clock_set_timeout(own_timeout);
    pthread_mutex_lock(&pool->mutex);

    failure_keep(&work->failure, status);
    if (++work->finished == work->count)
        announce(pool);
}

static void *serve(void *argument)
{
    struct pool *pool = argument;
    SHORE_LOCKED(&pool->mutex);
    unsigned lane = ++pool->serving;

    while (!pool->stopping) {
        if (TAILQ_EMPTY(&pool->queue))
            await_change(pool);
        else
            run_next_step(pool, TAILQ_FIRST(&pool->queue), lane);
    }
    return NULL;
}

static void enqueue(struct pool *pool, struct pool_work *work)
{
    SHORE_LOCKED(&pool->mutex);

    while (pool->started + 1 < pool->width &&
           thread_start(&pool->threads[pool->started], "shore-pool", serve, pool) == SHORE_OK)
        pool->started++;

    work->timeout = clock_timeout();
    if (work->background)
        TAILQ_INSERT_TAIL(&pool->queue, work, link);
    else
        TAILQ_INSERT_HEAD(&pool->queue, work, link);
    announce(pool);
}

void pool_start(struct pool *pool, struct pool_work *work, pool_step *step, void *context)
{
    *work = (struct pool_work){.step = step, .context = context, .count = 1, .background = true};
    enqueue(pool, work);
}

shore_status pool_finish(struct pool *pool, struct pool_work *work)
{
    SHORE_LOCKED(&pool->mutex);

    while (work->finished < work->count) {
        struct pool_work *other = TAILQ_FIRST(&pool->queue);
        if (work->started < work->count)
            run_next_step(pool, work, 0);
        else if (work->background && other && !other->background)
            run_next_step(pool, other, pool->width - 1); /* most likely a part of what we wait for */
        else
            await_change(pool);
    }
    return failure_raise(&work->failure);
}

shore_status pool_run(struct pool *pool, size_t count, pool_step *step, void *context)
{
    if (count <= 1 || in_shared_step) {
        shore_status status = SHORE_OK;
        for (size_t i = 0; status == SHORE_OK && i < count; i++)
            status = step(context, i);
        return status;
    }

    struct pool_work work = {.step = step, .context = context, .count = count};
    enqueue(pool, &work);
    return pool_finish(pool, &work);
}

void pool_destroy(struct pool *pool)
{
    if (!pool)
        return;

    pthread_mutex_lock(&pool->mutex);
    pool->stopping = true;
    announce(pool);
    pthread_mutex_unlock(&pool->mutex);

    for (unsigned i = 0; i < pool->started; i++)
        pthread_join(pool->threads[i], NULL);
    free(pool);
}
