/* An open store: its configuration, its plugin instances, and the workflows that tasks run through. Thread-safe. */
#ifndef SHORE_CORE_ENGINE_H
#define SHORE_CORE_ENGINE_H

#include "job.h"
#include "maintainer.h"
#include "store.h"
#include "workflows.h"

struct engine {
    struct store store;
    struct workflows workflows;
    struct maintainer maintainer;
    bool maintains;
};

/* `config_file` may be NULL. */
shore_status engine_open(struct engine **out, const char *directory, const char *config_file);
void engine_close(struct engine *engine);

/* Has maintenance run soon, and from then on now and then, though no task has changed anything. */
void engine_maintain(struct engine *engine);

/* A session owns drafts. Ending it does no work, but has them collected soon if it says that there may be some. */
shore_status engine_begin_session(struct engine *engine, uint64_t *session);
void engine_end_session(struct engine *engine, uint64_t session, bool drafted);

/* Runs a dictionary, into which the options have been merged, through its workflow, once. */
shore_status engine_run(struct engine *engine, struct job *job);

#endif
