/* The go-ahead stage: tells a daemon's client its task's id early. This is no acknowledgement. */
#include <shore/builtin/services.h>

static shore_status go_ahead(void *instance, shore_task *task)
{
    (void)instance;
    if (task->client)
        task->client->go_ahead(task->client, task->dictionary);
    return SHORE_OK;
}

static const shore_role roles[] = {{.needs = "request", .run = go_ahead}, {NULL}};

SHORE_EXPORT const shore_stage shore_plugin_descriptor = {
    .plugin = {SHORE_PLUGIN(stage, "go_ahead")},
    .roles = roles,
};
