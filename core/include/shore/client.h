/* What stages see of a daemon's client: who it is, and the way to it while its task runs. */
#ifndef SHORE_CLIENT_ABI_H
#define SHORE_CLIENT_ABI_H

#include <shore/extent.h>

struct shore_source;
struct shore_stream;
struct shore_task;
struct shore_view;

typedef struct shore_client shore_client;
struct shore_client {
    size_t size; /* of the fields that are not private */
    const char *name;
    json_t *rights; /* "read" and "write", lists of doid prefixes; "admin", "control" and "peer", bools */

    /* The rest is for the stages that ship, and may change in any release. */

    /* Joins the task to the transfer of about `size` bytes. The stream lasts as long as the task. */
    shore_status (*join)(shore_client *client, uint64_t size, struct shore_stream **stream);
    /* Tells the client that its task has begun. */
    void (*go_ahead)(shore_client *client, json_t *dictionary);
    /* Tells the client that its task has succeeded. Only the first time counts. */
    void (*reply)(shore_client *client, json_t *dictionary, json_t *reply, const struct shore_view *view);
    /* Has the daemon do "status", "reload" or "stop", and adds to `reply`. */
    shore_status (*control)(shore_client *client, const char *operation, json_t *reply);
    /* Shows the task to the daemon's router. The core calls it. */
    shore_status (*route)(shore_client *client, struct shore_task *task);
    /* As the router's. The core calls it. */
    shore_status (*open_distant)(shore_client *client, struct shore_task *task, const shore_name *name, json_t *request,
                                 json_t *description, const struct shore_source **source);
};

#endif
