/* What a handle has open in one process. */
#include "session.h"

#include "batcher.h"
#include "core/error.h"
#include "core/options.h"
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
    if (session->link)
        session->link->close(session->link);
    free(session);
}

static shore_status open_parts(const shore_t *store, struct session *session)
{
    const struct address *address = &store->address;
    link_opener *open_link = address->remote ? remote_open : embedded_open;

    shore_status status = options_adopt_timeout(store->defaults);
    if (status == SHORE_OK)
        status = open_link(&session->link, address->url, &address->settings, store->defaults);
    if (status != SHORE_OK)
        return status;

    session->batcher = batcher_new(session->link);
    session->readahead = readahead_new(session->link);
    return session->batcher && session->readahead ? SHORE_OK : fail_memory();
}

static shore_status start(shore_t *store, struct session **started)
{
    struct session *session = calloc(1, sizeof *session);
    if (!session)
        return fail_memory();
    session->generation = session_generation;
    session->inherited = store->session;

    struct failure failure = {0};
    failure_keep(&failure, open_parts(store, session));
    if (failure.status != SHORE_OK) {
        destroy(session);
        return failure_raise(&failure);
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

    SHORE_LOCKED(&restart_mutex);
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
