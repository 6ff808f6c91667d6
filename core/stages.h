/* The stage instances of a store. Each is opened when a workflow first names it, and all workflows share it. */
#ifndef SHORE_CORE_STAGES_H
#define SHORE_CORE_STAGES_H

#include <shore/builtin/services.h>

#include "config.h"
#include "instance.h"

struct stage {
    struct stage *next;
    char *name;
    json_t *settings;
    shore_stage descriptor;
    struct instance instance;
};

/* Not thread-safe: its owner locks it. */
struct stages {
    const struct config *config;
    const shore_host *host;
    struct stage *first;
    json_t *options; /* that they and the core know, as options_learn keeps them */
};

/* The name is a plugin's, or that of an entry in the configuration's `stages` that names a `plugin`. */
shore_status stages_find(struct stages *stages, const char *name, struct stage **stage);
void stages_close(struct stages *stages);

/* What the stage does for an operation, or NULL. */
const shore_role *stage_role(const struct stage *stage, const char *operation);

#endif
