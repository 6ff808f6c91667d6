/* The step `stencil`: applies a user's function, which runs in worker processes. */
#include <shore/builtin/services.h>

#include "../../common/settings.h"
#include "../common/fragment.h"
#include "../common/values.h"
#include "mapping.h"
#include "reduction.h"

enum {
    DEFAULT_SECONDS = 60
};

static bool is_list_of_directories(json_t *path)
{
    size_t index;
    json_t *directory;

    json_array_foreach(path, index, directory) {
        if (json_string_length(directory) == 0)
            return false;
    }
    return json_is_array(path);
}

static shore_status stencil_open(const shore_host *host, json_t *config, void **instance)
{
    struct settings settings = {host, json_object_get(config, "path"), "python3", DEFAULT_SECONDS};

    shore_status status = shore_check_keys(host, config, (const char *[]){"path", "python", "seconds", NULL});
    if (status == SHORE_OK && settings.path && !is_list_of_directories(settings.path))
        return host->fail(SHORE_BAD_CONFIG, "\"path\" must be a list of directories");
    if (status == SHORE_OK)
        status = setting_text(host, config, "python", &settings.python);
    if (status == SHORE_OK)
        status = setting_count(host, config, "seconds", 1, "a time", &settings.seconds);
    return status == SHORE_OK ? settings_keep(host, &settings, sizeof settings, instance) : status;
}

/* One that takes integers as they are stored, and gives the same, leaves them packed and marked as they were. */
static bool keeps_coding(const struct application *application, const shore_source *result)
{
    shore_datatype stored = application->input->layout.datatype;

    return stored <= SHORE_UINT64 && result->layout.datatype == stored &&
           application->operands[0].source->layout.datatype <= SHORE_UINT64;
}

/* A function may make any quantity of its input. */
static shore_status label(shore_task *task, json_t *units, const struct application *application, shore_source *source)
{
    shore_status status = (keeps_coding(application, source) ? attributes_detach : values_label)(task, source);
    if (status != SHORE_OK)
        return status;

    json_object_del(source->labels.attributes, "standard_name");
    json_object_del(source->labels.attributes, "long_name");
    return units && json_object_set(source->labels.attributes, "units", units) ? shore_out_of_memory(task) : SHORE_OK;
}

static shore_status derive(void *instance, shore_task *task, json_t *step, const shore_source *input,
                           const shore_source **output)
{
    json_t *units = json_object_get(step, "units");
    struct application *application;
    shore_source *source = NULL;

    if (units && !json_is_string(units))
        return task->host->fail(SHORE_INVALID, "\"units\" must be text");
    shore_status status = application_open(instance, task, step, input, &application);
    if (status != SHORE_OK)
        return status;

    bool reduces = application->function->signature.combination;
    if (!reduces && fragment_is_named(step))
        return task->host->fail(SHORE_INVALID, "\"fragment\" is only for a reduction");
    status = reduces ? reduction_open(task, step, application, &source) : mapping_open(task, application, &source);
    *output = source;
    return status == SHORE_OK ? label(task, units, application, source) : status;
}

SHORE_EXPORT const shore_processor shore_plugin_descriptor = {
    .plugin = {SHORE_PLUGIN(processor, "stencil"), .open = stencil_open, .close = free},
    .keys = (const char *[]){"function", "with", "preload", "parameters", "boundary", "constant", "units", "device",
                             "fragment", NULL},
    .derive = derive,
};
