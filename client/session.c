/* What a handle has open in one process. */
#include "session.h"

#include "batcher.h"
#include "core/error.h"
#include "core/thread.h"
#include "readahead.h"

unsigned session_generation;

static pthread_mutex_t restart_mutex = PTHREAD_MUTEX_INITIALIZER;

static void after_fork_in_child(void)
{
    session_generation++;
    restart_mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
}

__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, after_fork_in_child);
}

static void destroy(struct session *session)
{
    readahead_destroy(session->readahead);
    batcher_destroy(session->batcher);
    if (session->engine)
        engine_close(session->engine);
    free(session);
}

static shore_status start(shore_t *store, struct session **started)
{
    struct session *session = calloc(1, sizeof *session);
    if (!session)
        return fail_memory();
    session->generation = session_generation;
    session->inherited = store->session;

    shore_status status = engine_open(&session->engine, store->directory, store->defaults);
    if (status == SHORE_OK) {
        session->batcher = batcher_new(session->engine);
        session->readahead = readahead_new(session->engine);
        status = session->batcher && session->readahead ? SHORE_OK : fail_memory();
    }
    if (status != SHORE_OK) {
        destroy(session);
        return status;
    }
    store->session = *started = session;
    return SHORE_OK;
}

shore_status session_start(shore_t *store, struct session **session)
{
    if (!store) {
        fail(SHORE_INVALID, "the store is NULL");
        return SHORE_INVALID;
    }
    if (!store->session)
        return start(store, session);

    SCOPED_LOCK(&restart_mutex);
    *session = store->session;
    return (*session)->generation == session_generation ? SHORE_OK : start(store, session);
}

shore_status session_end(shore_t *store)
{
    struct session *session = store->session;
    struct failure failure = {0};

    if (!session || session->generation != session_generation)
        return SHORE_OK;
    failure_keep(&failure, batcher_stop(session->batcher));
    destroy(session);
    return failure_raise(&failure);
}
