/* A router joins a daemon to its peers. It sees each task of a client once its rights are settled, whatever the
 * workflow, and lets it go on, does it itself, or names the daemon that it belongs to.
 *
 * It has the thread model SHORE_THREADS_PARALLEL, and every callback is required.
 */
#ifndef SHORE_ROUTER_H
#define SHORE_ROUTER_H

#include <shore/builtin/services.h>
#include <shore/network.h>

/* An open message network. */
typedef struct {
    const shore_message_network *network;
    void *instance;
    const char *url; /* at which peers reach this daemon on it */
} shore_messenger;

/* All that a router may have of the daemon. Any thread may use it until the router is closed. */
typedef struct shore_node shore_node;
struct shore_node {
    size_t size;
    const shore_core *core;
    const shore_key_pair *keys; /* which all peers share; NULL if there are none */
    const char *key_file;
    shore_messenger clients; /* the daemon receives on it, and passes on what is for the router */
    shore_messenger launch;  /* of the job that started the daemon, for the router alone; or its network is NULL */

    /* Runs a task of the router's own on this store, with a session's drafts or 0. It may name inner doids. Takes over
     * the dictionary, which may be NULL for want of memory. `reply` may be NULL. */
    shore_status (*run)(shore_node *node, json_t *dictionary, uint64_t session, json_t **reply);
    /* Brackets a wait for a peer, so that another task can run meanwhile. */
    void (*idle)(bool idle);
    /* Has the daemon begin to stop. */
    void (*stop)(void);
};

typedef struct {
    shore_plugin plugin;
    const shore_option *options; /* as a stage's */

    /* These come in this order: before the daemon serves; when it does, with a list of URLs; before it stops. */
    shore_status (*start)(void *instance, shore_node *node);
    shore_status (*join)(void *instance, json_t *seeds);
    void (*leave)(void *instance);

    /* May set the task's `concluded`, or fail with SHORE_ELSEWHERE. If it sets *visit, `exit` follows when the task
     * has ended, and returns the status that counts. A task that waits is entered again. */
    shore_status (*enter)(void *instance, shore_task *task, void **visit);
    shore_status (*exit)(void *instance, void *visit, json_t *dictionary, shore_status status);

    /* Adds to `answer`, for a sender that has proved to be a peer. */
    shore_status (*answer)(void *instance, json_t *header, json_t *question, json_t *answer);
    /* Takes over a client's message, and sends it to a peer with this header. Never waits. */
    void (*relay)(void *instance, const char *peer, json_t *header, shore_message *message);

    /* This daemon's id among its peers. */
    shore_identity (*identity)(void *instance);
    /* A new list of the daemons, as the operation `peers` reports them, without asking any. */
    json_t *(*list_peers)(void *instance);

    /* Opens all of a column that is partitioned or is at a peer, without labels, and adds what a query says of it to
     * `description`. *source is NULL for any other. `request` has the options of the get whose steps the source is for.
     */
    shore_status (*open_distant)(void *instance, void *visit, shore_task *task, const shore_name *name, json_t *request,
                                 json_t *description, const shore_source **source);
} shore_router;

#endif
