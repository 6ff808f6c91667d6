/* The reply stage: acknowledges a task to a daemon's client, which then need not wait for the stages that are left. */
#include <shore/builtin/services.h>

static shore_status reply(void *instance, shore_task *task)
{
    (void)instance;
    if (task->client)
        task->client->reply(task->client, task->dictionary, task->reply, task->view);
    return SHORE_OK;
}

static const shore_role roles[] = {{.needs = "result", .run = reply}, {NULL}};

SHORE_EXPORT const shore_stage shore_plugin_descriptor = {
    .plugin = {SHORE_PLUGIN(stage, "reply")},
    .roles = roles,
};
