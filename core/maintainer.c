/* The background thread that has a store compacted and collected while its handle is in use. */
#include "maintainer.h"

#include "clock.h"
#include "thread.h"

/* In seconds. The pause lets changes gather; the period finds what other processes left behind. */
#define PAUSE 0.1
#define PERIOD 15.0

void maintainer_init(struct maintainer *maintainer, maintainer_round *round, void *context)
{
    *maintainer = (struct maintainer){
        .round = round,
        .context = context,
        .mutex = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
    };
}

/* False if it is time to stop. */
static bool await_turn(struct maintainer *maintainer, bool unfinished)
{
    double start = clock_now();
    SHORE_LOCKED(&maintainer->mutex);

    maintainer->wanted |= unfinished;
    while (!maintainer->stopping) {
        struct timespec turn = shore_timespec(start + (maintainer->wanted ? PAUSE : PERIOD));
        if (!thread_wait_until(&maintainer->changed, &maintainer->mutex, turn))
            break;
    }
    maintainer->wanted = false;
    return !maintainer->stopping;
}

static void *serve(void *argument)
{
    struct maintainer *maintainer = argument;
    bool unfinished = false;

    while (await_turn(maintainer, unfinished))
        unfinished = maintainer->round(maintainer->context, false) != SHORE_MAINTAIN_LATER;
    return NULL;
}

void maintainer_notify(struct maintainer *maintainer, shore_urgency urgency)
{
    if (urgency == SHORE_MAINTAIN_NOW)
        maintainer->round(maintainer->context, true);

    SHORE_LOCKED(&maintainer->mutex);
    if (!maintainer->used) {
        maintainer->used = true;
        maintainer->running = thread_start(&maintainer->thread, "shore-maintain", serve, maintainer) == SHORE_OK;
    }
    if (urgency != SHORE_MAINTAIN_LATER && !maintainer->wanted) {
        maintainer->wanted = true;
        pthread_cond_signal(&maintainer->changed);
    }
}

void maintainer_stop(struct maintainer *maintainer)
{
    if (!maintainer->used)
        return;

    pthread_mutex_lock(&maintainer->mutex);
    maintainer->stopping = true;
    pthread_cond_signal(&maintainer->changed);
    pthread_mutex_unlock(&maintainer->mutex);

    if (maintainer->running)
        pthread_join(maintainer->thread, NULL);
    maintainer->round(maintainer->context, false);
}
