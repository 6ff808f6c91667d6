/* The option `wait`: a task that comes too early is run again when the store has changed. */
#include "wait.h"

#include <sys/param.h>

#include "clock.h"
#include "error.h"
#include "options.h"

/* In seconds. A writer that is killed right after its commit wakes nobody. */
#define RETRY_PERIOD 1.0

shore_status wait_begin(struct wait *wait, json_t *dictionary)
{
    double seconds = 0;

    shore_status status = options_seconds(dictionary, "wait", &seconds);
    *wait = (struct wait){.until = seconds > 0 ? clock_now() + seconds : 0};
    return status;
}

uint32_t wait_commits(const struct engine *engine)
{
    return engine->store.catalog.commits(engine->store.core.catalog_instance);
}

static shore_status give_up(struct job *job, shore_status status)
{
    fail(status, "the wait ran out: %s", error_message());
    json_object_set_new_nocheck(job->dictionary, "error", error_to_json(error_message()));
    return status;
}

shore_status wait_attempt(struct wait *wait, struct engine *engine, struct job *job, bool *early)
{
    job->patient = wait->until > 0 && clock_now() < wait->until;
    wait->commits = wait_commits(engine);
    const _Atomic uint64_t *namings = engine->store.catalog.namings(engine->store.core.catalog_instance);
    shore_stamp names = {*namings, namings};

    shore_status status = engine_run(engine, job);
    bool missing = status == SHORE_NOT_FOUND || status == SHORE_UNWRITTEN;
    *early = job->patient && missing;
    if (!*early)
        return missing && json_object_get(job->dictionary, "wait") ? give_up(job, status) : status;

    wait->stamp = status == SHORE_NOT_FOUND ? names : job->stamp;
    wait->retry_at = MIN(clock_now() + RETRY_PERIOD, wait->until);
    json_object_del(job->dictionary, "error");
    json_decref(job->reply);
    job->reply = NULL;
    return status;
}

bool wait_is_over(const struct wait *wait, uint32_t commits, double now)
{
    bool untouched = wait->stamp.changed && *wait->stamp.changed <= wait->stamp.sequence;

    return now >= wait->retry_at || (commits != wait->commits && !untouched);
}

void wait_sleep(const struct engine *engine, uint32_t seen, double time)
{
    engine->store.catalog.await_commit(engine->store.core.catalog_instance, seen, shore_timespec(time));
}

shore_status wait_and_run(struct engine *engine, struct job *job)
{
    struct wait wait;
    bool early = false;

    shore_status status = wait_begin(&wait, job->dictionary);
    if (status == SHORE_OK)
        status = wait_attempt(&wait, engine, job, &early);

    while (early) {
        uint32_t commits = wait_commits(engine);
        if (wait_is_over(&wait, commits, clock_now()))
            status = wait_attempt(&wait, engine, job, &early);
        else
            wait_sleep(engine, commits, wait.retry_at);
    }
    return status;
}
