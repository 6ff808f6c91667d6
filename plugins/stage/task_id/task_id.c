/* The task id stage: gives each task a random id, by which its reply and its lines in the log can be matched. */
#include <inttypes.h>

#include <shore/builtin/services.h>

static shore_status identify(void *instance, shore_task *task)
{
    uint64_t random[2];
    char id[2 * sizeof random + 1];

    (void)instance;
    arc4random_buf(random, sizeof random);
    snprintf(id, sizeof id, "%016" PRIx64 "%016" PRIx64, random[0], random[1]);
    return json_object_set_new(task->dictionary, "task_id", json_string(id)) == 0 ? SHORE_OK
                                                                                  : shore_out_of_memory(task);
}

static const shore_role roles[] = {{.run = identify}, {NULL}};

SHORE_EXPORT const shore_stage shore_plugin_descriptor = {
    .plugin = {SHORE_PLUGIN(stage, "task_id")},
    .roles = roles,
};
