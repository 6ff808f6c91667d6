/* The daemon's side of its monitor. */
#include "monitoring.h"

#include "../loader.h"
#include "control.h"

/* In seconds. Whoever looks wants to know that something hangs, not to hang with it. */
#define REPORT_TIMEOUT 2.0

static shore_status make_report(shore_informant *informant, bool with_columns, json_t **report)
{
    struct daemon *daemon = ((struct monitoring *)informant)->daemon;
    json_auto_t *state = json_object();
    json_auto_t *dictionary =
        json_pack("{s:s, s:b, s:f}", "operation", "profile", "preview", with_columns, "timeout", REPORT_TIMEOUT);
    struct job job = {.dictionary = dictionary};

    shore_status status = dictionary ? engine_run(daemon->engine, &job) : fail_memory();
    json_auto_t *reply = job.reply;
    if (status == SHORE_OK)
        status = control_run(daemon, "status", state);
    if (status == SHORE_OK && json_object_set(reply, "daemon", state) != 0)
        status = fail_memory();
    *report = status == SHORE_OK ? json_incref(reply) : NULL;
    return status;
}

shore_status monitoring_start(struct monitoring *monitoring, struct daemon *daemon, const char *address)
{
    const struct config *config = &daemon->engine->store.site.config;
    json_t *settings = json_object_get(config->values, "monitor");
    const char *plugin = json_string_value(json_object_get(settings, "plugin"));
    shore_monitor *descriptor = &monitoring->descriptor;

    monitoring->informant = (shore_informant){sizeof monitoring->informant, make_report};
    monitoring->daemon = daemon;

    shore_status status = loader_load(config->plugin_path, "monitor", plugin, descriptor, sizeof *descriptor);
    if (status == SHORE_OK && !descriptor->listen)
        return fail(SHORE_BAD_CONFIG, "the monitor plugin \"%s\" lacks listen", plugin);
    if (status == SHORE_OK)
        status = instance_open(&monitoring->instance, &descriptor->plugin, daemon->host, settings);
    if (status == SHORE_OK)
        status = descriptor->listen(monitoring->instance.state, address, &monitoring->informant, &monitoring->url);
    return status == SHORE_OK ? SHORE_OK : fail(status, "--monitor %s: %s", address, error_message());
}

void monitoring_stop(struct monitoring *monitoring)
{
    instance_close(&monitoring->instance);
    free(monitoring->url);
}
