/* The control stage: lets a client ask a daemon for its status, and have it reload or stop. */
#include <shore/builtin/services.h>

static shore_status control(void *instance, shore_task *task)
{
    (void)instance;
    if (!task->client)
        return task->host->fail(SHORE_UNSUPPORTED, "this is for a daemon, but the store was opened as a directory");
    return task->client->control(task->client, shore_text(task, "operation"), task->reply);
}

/* A daemon's router concludes the last four before they come here. */
static const shore_role roles[] = {
    {"status", NULL, "result", control}, {"reload", NULL, "result", control},
    {"stop", NULL, "result", control},   {"peers", NULL, "result", control},
    {"locate", NULL, "result", control}, {"forget", NULL, "result", control},
    {"leave", NULL, "result", control},  {NULL},
};

SHORE_EXPORT const shore_stage shore_plugin_descriptor = {
    .plugin = {SHORE_PLUGIN(stage, "control")},
    .roles = roles,
};
