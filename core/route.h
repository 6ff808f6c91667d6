/* The stages of one operation, as a graph, and a task's way through them. A list is a graph without branches. */
#ifndef SHORE_CORE_ROUTE_H
#define SHORE_CORE_ROUTE_H

#include "stages.h"

enum {
    ROUTE_MAX_STEPS = 32
};

/* A bit for each step, by its index. */
typedef uint32_t step_set;

static inline step_set step_bit(size_t index)
{
    return (step_set)1 << index;
}

struct step {
    struct stage *stage;
    const shore_role *role;
    step_set after; /* the steps with an edge to it, which all have lower indices */
};

struct route {
    const char *operation;
    struct step steps[ROUTE_MAX_STEPS];
    size_t count;
    bool branches; /* some steps do not depend on each other */
    bool dynamic;  /* each task has instances of its own */
};

/* Runs the steps, and times each into the dictionary's `profiling`. After a failure no more begin. */
shore_status route_run(const struct route *route, shore_task *task);

#endif
