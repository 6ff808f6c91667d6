/* An open store: its configuration, its plugin instances, and the workflows that tasks run through. Thread-safe. */
#ifndef SHORE_CORE_ENGINE_H
#define SHORE_CORE_ENGINE_H

#include <shore/stage.h>

struct engine;
struct pool;

/* A task as its sender sees it. */
struct job {
    json_t *dictionary; /* the sender's; the engine adds `task_id`, `profiling` and, on failure, `error` */
    shore_cells *cells;
    const shore_run *runs;
    size_t run_count;

    json_t *reply;        /* new, for the sender to release, whatever the status */
    shore_stamp stamp;    /* get */
    uint64_t column_rows; /* get */
};

/* `defaults` are the options of shore_open, or NULL. The engine keeps a reference. */
shore_status engine_open(struct engine **out, const char *directory, json_t *defaults);
void engine_close(struct engine *engine);

/* Merges a call's options, which may be NULL, and the defaults into a dictionary that names its operation. */
shore_status engine_prepare(struct engine *engine, json_t *dictionary, json_t *options);

/* Makes this thread's waits end after the `timeout` among these options. Preparing or running a task does it too. */
shore_status engine_adopt_timeout(json_t *options);

/* Runs a prepared dictionary through its workflow. */
shore_status engine_run(struct engine *engine, struct job *job);

/* The absolute path of the store. */
const char *engine_directory(const struct engine *engine);
struct pool *engine_pool(const struct engine *engine);

#endif
