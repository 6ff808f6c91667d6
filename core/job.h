/* A task as its sender sees it. */
#ifndef SHORE_CORE_JOB_H
#define SHORE_CORE_JOB_H

#include <shore/builtin/catalog.h>
#include <shore/builtin/turn.h>
#include <shore/client.h>

struct job {
    json_t *dictionary; /* the sender's; it gains `task_id`, `profiling` and, on failure, `error` */
    shore_cells *cells;
    const shore_run *runs;
    size_t run_count;
    shore_client *client; /* these six are as in a shore_task */
    json_t *sender;
    uint64_t session;
    bool patient;
    bool inner;
    shore_turn *turn;

    json_t *reply;        /* new, for the sender to release, whatever the status */
    shore_stamp stamp;    /* get */
    double trusted_until; /* get: when the stamp stops telling; 0 if it never does */
    uint64_t column_rows; /* get */
};

/* Forgets a result, so that the job can be run again. */
static inline void job_reset(struct job *job)
{
    json_object_del(job->dictionary, "task_id");
    json_object_del(job->dictionary, "profiling");
    json_object_del(job->dictionary, "error");
    json_decref(job->reply);
    job->reply = NULL;
}

#endif
