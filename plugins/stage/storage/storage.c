/* The storage stage: moves a task's cells to or from a backend, through the steps that apply. */
#include "../../common/draft.h"
#include "roles.h"

/* Extents that the commit stage took have no lease any more. */
static void finish(void *instance, shore_task *task, shore_status status)
{
    (void)instance;
    if (task->writing)
        task->core->end_writing(task->core, task->writing, status == SHORE_OK ? SHORE_INVALID : status);
    draft_end(task, task->request->draft_session);
}

static const shore_role roles[] = {
    {"put", "view transfer", "extents", storage_put},
    {"get", "view transfer", "result", storage_get},
    {"copy", "view", "extents", storage_copy},
    {NULL},
};

static const shore_option options[] = {{"fill", "get"}, {"for_carriage", "copy"}, {NULL}};

SHORE_EXPORT const shore_stage shore_plugin_descriptor = {
    .plugin = {SHORE_PLUGIN(stage, "storage")},
    .roles = roles,
    .options = options,
    .finish = finish,
};
