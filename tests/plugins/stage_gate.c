/* A stage that waits at the store's gate. */
#include <shore/stage.h>

#include "gate.h"

static shore_status run(void *host, shore_task *task)
{
    (void)task;
    pass_gate(host);
    return SHORE_OK;
}

SHORE_EXPORT const shore_stage shore_plugin_descriptor = {
    .plugin = {SHORE_PLUGIN(stage, "gate")},
    .roles = (const shore_role[]){{NULL, NULL, NULL, run}, {NULL}},
};
