/* The doctor stage: reports whether each part of the installation works with this store. */
#include <shore/builtin/services.h>

static shore_status examine(void *instance, shore_task *task)
{
    json_t *checks = json_array();

    (void)instance;
    shore_status status = shore_answer(task, "checks", checks);
    return status == SHORE_OK ? task->core->examine(task->core, checks) : status;
}

static const shore_role roles[] = {{"doctor", NULL, "result", examine}, {NULL}};

SHORE_EXPORT const shore_stage shore_plugin_descriptor = {
    .plugin = {SHORE_PLUGIN(stage, "doctor")},
    .roles = roles,
};
