/* The option `wait`: a task that comes too early is run again when the store has changed. */
#ifndef SHORE_CORE_WAIT_H
#define SHORE_CORE_WAIT_H

#include "engine.h"

struct wait {
    double until;
    double retry_at; /* even if no commit is seen */
    uint32_t commits;
    shore_stamp stamp; /* of what must change for another attempt to be of use */
};

shore_status wait_begin(struct wait *wait, json_t *dictionary);

/* Runs the task once. If it sets *early, the job has no result, and should be attempted again when wait_is_over. */
shore_status wait_attempt(struct wait *wait, struct engine *engine, struct job *job, bool *early);

uint32_t wait_commits(const struct engine *engine);
bool wait_is_over(const struct wait *wait, uint32_t commits, double now);

/* Sleeps until there are other commits than `seen`, or until `time`. */
void wait_sleep(const struct engine *engine, uint32_t seen, double time);

/* Does all of the above on this thread. */
shore_status wait_and_run(struct engine *engine, struct job *job);

#endif
