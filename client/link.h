/* A process's way to a store, which is embedded or behind a daemon. Thread-safe. */
#ifndef SHORE_CLIENT_LINK_H
#define SHORE_CLIENT_LINK_H

#include "core/job.h"

/* The options of shore_open that are about the link, and so are no defaults for tasks. Each may be NULL. */
struct link_settings {
    const char *config;
    const char *key;
    const char *server_key;
};

struct link {
    /* Merges the options, which may be NULL, and the handle's defaults into a dictionary, and adopts its timeout. */
    shore_status (*prepare)(struct link *link, json_t *dictionary, json_t *options);
    shore_status (*run)(struct link *link, struct job *job);

    /* A buffer for cells of a fixed size that a task reaches without a copy, if there is room. NULL if memory ran out.
     */
    void *(*allocate)(struct link *link, size_t size);
    /* Frees such a buffer, or one from malloc. */
    void (*release)(struct link *link, void *buffer);

    void (*close)(struct link *link);

    struct pool *pool;
    atomic_bool wrote_volatile; /* since the last durable flush */
    _Atomic unsigned renewals;  /* of its session, after which it may lead to another store */
    bool remote;
    bool shares_memory; /* with a daemon, so that a task copies its cells unless they are in a buffer from `allocate` */
};

/* Runs a task that may write cells. */
static inline shore_status link_run(struct link *link, struct job *job)
{
    shore_status status = link->run(link, job);

    if (status == SHORE_OK && json_object_get(job->reply, "volatile"))
        link->wrote_volatile = true;
    return status;
}

/* Whether a get's result is not the rows that it names, so that neither can stand for a part of the other. */
static inline bool link_has_processed(const struct job *job)
{
    return json_object_get(job->reply, "processed");
}

/* `defaults` may be NULL. It, and the URL of a daemon, outlive the link. If *link is set, the caller closes it,
 * whatever the result. */
typedef shore_status link_opener(struct link **link, const char *url, const struct link_settings *settings,
                                 json_t *defaults);

link_opener embedded_open;
link_opener remote_open;

#endif
