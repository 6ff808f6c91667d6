/* One task's way along a route: the instances that it uses, and the steps that have run. */
#ifndef SHORE_CORE_PASSAGE_H
#define SHORE_CORE_PASSAGE_H

#include "error.h"
#include "route.h"

struct passage {
    const struct route *route;
    struct instance *own;                  /* one for each step of a dynamic route; else NULL */
    struct instance *ran[ROUTE_MAX_STEPS]; /* NULL for a step that has not */
};

/* Different steps may run on different threads at once. */
shore_status passage_run_step(struct passage *passage, size_t index, shore_task *task, double *seconds);

/* Lets the steps that ran finish, and closes the task's own instances. Returns `status`, with its message intact. */
shore_status passage_end(struct passage *passage, shore_task *task, shore_status status);

#endif
