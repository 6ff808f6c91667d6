/* The daemon as a client of itself and of its peers. Thread-safe. */
#ifndef SHORE_P2P_HANDLES_H
#define SHORE_P2P_HANDLES_H

#include <shore.h>

#include "cluster.h"

/* With `local`, its calls are about that daemon's own store as it is. The error is libshore's. */
shore_status handle_open(const struct cluster *cluster, const char *url, bool local, double timeout, shore_t **handle);

/* Handles that stay open as long as the router. NULL if memory ran out. */
struct handles *handles_new(struct cluster *cluster);
void handles_destroy(struct handles *handles);

/* A call with a handle. It gets the options as text, and the error is libshore's. */
typedef shore_status handle_call(shore_t *handle, const char *options, void *context);

/* Where a call goes, and how many seconds it may wait. */
struct callee {
    double timeout;
    const char *daemon; /* an id, or NULL for the cluster as a whole */
    bool drafts;        /* the call makes some, so it gets a handle of its own, with which they end */
};

/* Makes a call, as a thread that is idle meanwhile.
 * Takes over the options, which may be NULL for want of memory. Adds the reply's counts of bytes to the task's. */
shore_status handles_call(struct handles *handles, shore_task *task, struct callee callee, json_t *options,
                          handle_call *call, void *context);

#endif
