/* A workflow file: for each operation, the stages that its tasks pass through. */
#ifndef SHORE_CORE_WORKFLOW_H
#define SHORE_CORE_WORKFLOW_H

#include "route.h"

/* It serves the operations that another one leaves out. */
#define WORKFLOW_STANDARD "default"

struct workflow {
    struct workflow *next;
    _Atomic size_t users;
    char *name;
    json_t *content;
    struct route *routes;
    size_t count;
};

/* Reads a file, opens its stages, and refuses a route that could not give its result. The caller is its one user. */
shore_status workflow_read(struct stages *stages, const char *name, const char *file, struct workflow **workflow);

/* The same for NAME.json on the workflow path. */
shore_status workflow_load(struct stages *stages, const char *name, struct workflow **workflow);

/* Its last user frees it. */
void workflow_release(struct workflow *workflow);

/* NULL if the workflow leaves the operation out. */
const struct route *workflow_route(const struct workflow *workflow, const char *operation);

#endif
