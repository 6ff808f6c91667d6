/* The daemon's side of its router. */
#ifndef SHORE_DAEMON_ROUTING_H
#define SHORE_DAEMON_ROUTING_H

#include <shore/builtin/router.h>

#include "../instance.h"
#include "../network/wire.h"

struct daemon;
struct exchange;

/* Starts zeroed. */
struct routing {
    shore_node node; /* first, so that its callbacks find the rest */
    struct daemon *daemon;
    shore_router router;
    struct instance instance;
};

/* Once the daemon listens. Whatever the result, the caller closes the instance. */
shore_status routing_start(struct daemon *daemon, shore_messenger launch);

/* The `route` of a shore_client, and what follows each attempt at a task. */
shore_status routing_enter(shore_client *client, shore_task *task);
shore_status routing_exit(struct exchange *exchange, shore_status status);

/* Its `open_distant`. */
shore_status routing_open_distant(shore_client *client, shore_task *task, const shore_name *name, json_t *request,
                                  json_t *description, const shore_source **source);

/* Replies to a peer's question. */
void routing_answer(struct exchange *exchange);

/* Sends a client's message on to the peer that its header names. */
void routing_relay(struct daemon *daemon, struct letter *letter);

#endif
