/* A workflow file: for each operation, the list of stages that its tasks pass through. */
#ifndef SHORE_CORE_WORKFLOW_H
#define SHORE_CORE_WORKFLOW_H

#include "stages.h"

enum {
    WORKFLOW_MAX_STEPS = 32
};

struct step {
    struct stage *stage;
    const shore_role *role;
};

/* The steps of one operation. */
struct route {
    const char *operation;
    struct step steps[WORKFLOW_MAX_STEPS];
    size_t count;
};

struct workflow {
    struct workflow *next;
    char *name;
    json_t *content;
    struct route *routes;
    size_t count;
};

/* Loads NAME.json from the workflow path, opens its stages, and refuses a list that could not give its result. */
shore_status workflow_load(struct stages *stages, const char *name, struct workflow **workflow);
void workflow_destroy(struct workflow *workflow);

/* NULL if the workflow leaves the operation out. */
const struct route *workflow_route(const struct workflow *workflow, const char *operation);

/* Runs the steps until one fails, and times each into the dictionary's `profiling`. */
shore_status route_run(const struct route *route, shore_task *task);

#endif
