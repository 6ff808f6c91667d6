/* A few threads that share work with their callers. A caller never waits for work that it could do itself, so the pool
 * cannot deadlock, and works even if no thread can be started. */
#ifndef SHORE_CORE_POOL_H
#define SHORE_CORE_POOL_H

#include <sys/queue.h>

#include "error.h"

enum {
    POOL_MAX_WIDTH = 64
};

struct pool;

typedef shore_status pool_step(void *context, size_t index);

/* Work in progress. Its fields are the pool's. */
struct pool_work {
    TAILQ_ENTRY(pool_work) link;
    pool_step *step;
    void *context;
    size_t count;
    size_t started;
    size_t finished;
    size_t taken[POOL_MAX_WIDTH]; /* of each thread's share of the steps */
    bool background;
    double timeout;
    struct failure failure;
};

/* The cores that the process may use. */
unsigned pool_cores(void);

/* `width` counts the caller; 0 chooses one that suits copying. Threads start when first needed. */
struct pool *pool_new(unsigned width);
void pool_destroy(struct pool *pool);

/* How many threads would share a pool_run of the caller's. */
unsigned pool_width(const struct pool *pool);

/* Runs step(context, 0) to step(context, count - 1) in any order, and returns the first failure, after which no more
 * steps begin. A step that calls this does all that work by itself. */
shore_status pool_run(struct pool *pool, size_t count, pool_step *step, void *context);

/* Has step(context, 0) run in the background. It may call pool_run. The caller must call pool_finish. */
void pool_start(struct pool *pool, struct pool_work *work, pool_step *step, void *context);
shore_status pool_finish(struct pool *pool, struct pool_work *work);

#endif
