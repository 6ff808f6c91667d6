/* The workflows that a store has loaded, and their stages. Thread-safe. */
#ifndef SHORE_CORE_WORKFLOWS_H
#define SHORE_CORE_WORKFLOWS_H

#include "workflow.h"

struct workflows {
    pthread_mutex_t mutex;
    struct stages stages;
    struct workflow *first;
    json_t *configured; /* the name of the one for tasks that name none */
    bool sealed;        /* a task cannot have another one loaded */
};

/* `workflows` is zeroed. Whatever the result, the caller calls workflows_close. */
shore_status workflows_open(struct workflows *workflows, const struct config *config, const shore_host *host);
void workflows_close(struct workflows *workflows);

/* Loads every workflow on the path anew, and seals the set. One that is refused keeps its old form, if it had one, and
 * the reason goes into the object `refused`. Adds the names of all that are now loaded to the list `loaded`. */
shore_status workflows_reload(struct workflows *workflows, json_t *loaded, json_t *refused);

/* The route for a task. The caller releases *workflow, which it is a part of, and *steps, which may be NULL. */
shore_status workflows_route(struct workflows *workflows, json_t *dictionary, struct workflow **workflow,
                             const struct route **route, json_t **steps);

/* Adds options that something other than a stage understands. */
shore_status workflows_learn_options(struct workflows *workflows, const shore_option *options);

/* A new table of the options that the stages know. */
json_t *workflows_list_options(struct workflows *workflows);

/* As in options.h, among the stages of all workflows and of the one that is named. Merging checks too. */
shore_status workflows_check_options(struct workflows *workflows, json_t *options);
shore_status workflows_check_task(struct workflows *workflows, json_t *dictionary);
shore_status workflows_merge_options(struct workflows *workflows, json_t *dictionary, json_t *options,
                                     json_t *defaults);

#endif
