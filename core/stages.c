/* The stage instances of a store. */
#include "stages.h"

#include "error.h"
#include "loader.h"
#include "options.h"

static void destroy(struct stage *stage)
{
    instance_close(&stage->instance);
    json_decref(stage->settings);
    free(stage->name);
    free(stage);
}

static shore_status open_stage(struct stages *stages, struct stage *stage, const char *name)
{
    json_t *configured = json_object_get(json_object_get(stages->config->values, "stages"), name);
    const char *plugin = json_string_value(json_object_get(configured, "plugin"));
    shore_stage *descriptor = &stage->descriptor;

    stage->name = strdup(name);
    stage->settings = configured ? json_incref(configured) : json_object();
    if (!stage->name || !stage->settings)
        return fail_memory();

    shore_status status =
        loader_load(stages->config->plugin_path, "stage", plugin ? plugin : name, descriptor, sizeof *descriptor);
    if (status != SHORE_OK)
        return status;
    if (!descriptor->roles)
        return fail(SHORE_BAD_CONFIG, "the stage \"%s\" has no roles", name);
    status = instance_open(&stage->instance, &descriptor->plugin, stages->host, stage->settings);
    return status == SHORE_OK ? options_learn(&stages->options, descriptor->options) : status;
}

shore_status stages_find(struct stages *stages, const char *name, struct stage **stage)
{
    for (*stage = stages->first; *stage; *stage = (*stage)->next) {
        if (strcmp((*stage)->name, name) == 0)
            return SHORE_OK;
    }

    struct stage *opened = calloc(1, sizeof *opened);
    if (!opened)
        return fail_memory();
    shore_status status = open_stage(stages, opened, name);
    if (status != SHORE_OK) {
        destroy(opened);
        config_blame(stages->config, status, "stages", name);
        return status;
    }
    opened->next = stages->first;
    stages->first = *stage = opened;
    return SHORE_OK;
}

void stages_close(struct stages *stages)
{
    while (stages->first) {
        struct stage *stage = stages->first;
        stages->first = stage->next;
        destroy(stage);
    }
    json_decref(stages->options);
}

const shore_role *stage_role(const struct stage *stage, const char *operation)
{
    for (const shore_role *role = stage->descriptor.roles; role->run; role++) {
        if (!role->operation || strcmp(role->operation, operation) == 0)
            return role;
    }
    return NULL;
}
