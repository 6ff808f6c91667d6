/* What its admins can have the daemon do. */
#include "control.h"

#include <signal.h>
#include <unistd.h>

#include "../clock.h"
#include "../error.h"
#include "exchange.h"

static shore_status report_status(struct daemon *daemon, json_t *reply)
{
    const struct exchange *exchange;
    json_int_t queued = 0;
    json_int_t waiting = 0;

    if (json_object_set_new(reply, "peers", daemon->routing.router.list_peers(daemon->routing.instance.state)) != 0)
        return fail_memory();
    SHORE_LOCKED(&daemon->mutex);

    TAILQ_FOREACH(exchange, &daemon->queue, in_line)
        queued++;
    TAILQ_FOREACH(exchange, &daemon->parked, in_line)
        waiting++;

    json_t *status = json_pack("{s:s, s:i, s:o, s:O, s:f, s:I, s:i, s:{s:i, s:i, s:I, s:I, s:I}, s:{s:I, s:I, s:I}}",
                               "version", SHORE_VERSION, "pid", getpid(), "store", error_to_json(daemon->host->store),
                               "listen", daemon->locations, "uptime", clock_now() - daemon->started, "sessions",
                               (json_int_t)daemon->session_count, "workers", daemon->settings.workers, "tasks",
                               "running", daemon->running, "transferring", daemon->occupied - daemon->running, "queued",
                               queued, "waiting", waiting, "served", (json_int_t)daemon->served, "memory", "budget",
                               (json_int_t)daemon->settings.memory, "tasks", (json_int_t)daemon->tasks.used, "shared",
                               (json_int_t)daemon->mappings.used);
    return json_object_update_new(reply, status) == 0 ? SHORE_OK : fail_memory();
}

shore_status control_load_workflows(struct daemon *daemon, json_t *reply)
{
    json_auto_t *loaded = json_array();
    json_auto_t *refused = json_object();
    const char *name;
    json_t *reason;

    shore_status status = workflows_reload(&daemon->engine->workflows, loaded, refused);
    json_object_foreach(refused, name, reason)
        daemon->host->log(daemon->host, SHORE_LOG_ERROR, "the workflow \"%s\" is refused: %s", name,
                          json_string_value(reason));
    if (status == SHORE_OK &&
        json_object_update_new(reply, json_pack("{s:O, s:O}", "workflows", loaded, "refused", refused)) != 0)
        return fail_memory();
    return status;
}

static shore_status reload_clients(struct daemon *daemon)
{
    struct settings settings = {0};
    struct config config;

    shore_status status = config_load(&config, daemon->host->store, daemon->config_file);
    if (status == SHORE_OK)
        status = settings_read(&settings, &config);
    config_clear(&config);

    if (status == SHORE_OK) {
        SHORE_LOCKED(&daemon->mutex);
        json_decref(daemon->settings.clients);
        daemon->settings.clients = json_incref(settings.clients);
    }
    json_decref(settings.clients);
    return status == SHORE_OK ? SHORE_OK : fail(status, "the clients stay as they were: %s", error_message());
}

static shore_status reload(struct daemon *daemon, json_t *reply)
{
    shore_status status = control_load_workflows(daemon, reply);

    if (status == SHORE_OK)
        status = reload_clients(daemon);
    if (status == SHORE_OK)
        daemon->host->log(daemon->host, SHORE_LOG_INFO, "reloaded the workflows and the clients");
    else
        daemon->host->log(daemon->host, SHORE_LOG_ERROR, "reload: %s", error_message());
    return status;
}

shore_status control_run(struct daemon *daemon, const char *operation, json_t *reply)
{
    if (strcmp(operation, "reload") == 0)
        return reload(daemon, reply);
    if (strcmp(operation, "stop") == 0)
        kill(getpid(), SIGTERM);
    return report_status(daemon, reply);
}
