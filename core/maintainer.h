/* The background thread that has a store compacted and collected while its handle is in use. */
#ifndef SHORE_CORE_MAINTAINER_H
#define SHORE_CORE_MAINTAINER_H

#include <pthread.h>

#include <shore/builtin/catalog.h>

/* Does a bounded amount of work, and returns how soon it wants to be called again. An urgent round is on a writer's
 * time, and waits a moment for another process's round to end. */
typedef shore_urgency maintainer_round(void *context, bool urgent);

struct maintainer {
    maintainer_round *round;
    void *context;
    pthread_mutex_t mutex;
    pthread_cond_t changed;
    pthread_t thread;
    bool used;
    bool running;
    bool wanted;
    bool stopping;
};

void maintainer_init(struct maintainer *maintainer, maintainer_round *round, void *context);

/* Reports a change to the store. The first starts the thread, so a handle that only reads has none. */
void maintainer_notify(struct maintainer *maintainer, shore_urgency urgency);

/* Ends the thread and, if there were changes, runs a last round. */
void maintainer_stop(struct maintainer *maintainer);

#endif
