/* A store's configured backends, and the one gate for calls to them. */
#include "backends.h"

#include <stdio.h>

#include "loader.h"

static shore_status load(struct backend *backend, const struct config *config, json_t *settings)
{
    const char *plugin = json_string_value(json_object_get(settings, "plugin"));
    shore_backend *descriptor = &backend->descriptor;

    shore_status status = loader_load(config->plugin_path, "backend", plugin, descriptor, sizeof *descriptor);
    if (status != SHORE_OK)
        return status;
    if (!descriptor->write || !descriptor->read || !descriptor->remove || !descriptor->list)
        return fail(SHORE_BAD_CONFIG, "the backend plugin \"%s\" lacks one of write, read, remove and list", plugin);
    return json_object_set_new(settings, "name", json_string(backend->name)) == 0 ? SHORE_OK : fail_memory();
}

static void leave_out(struct backend *backend, const shore_host *host, shore_status status)
{
    failure_keep(&backend->unavailable, status);
    host->log(host, SHORE_LOG_WARNING, "the backend \"%s\" is left out: %s", backend->name, error_message());
}

static shore_status open_one(struct backend *backend, const struct config *config, const shore_host *host,
                             json_t *settings)
{
    bool misconfigured = false;

    shore_status status = load(backend, config, settings);
    if (status == SHORE_OK) {
        status = instance_open(&backend->instance, &backend->descriptor.plugin, host, settings);
        misconfigured = status == SHORE_BAD_CONFIG;
    }
    if (status == SHORE_OK)
        return SHORE_OK;

    config_blame(config, status, "backends", backend->name);
    if (misconfigured || status == SHORE_NO_MEMORY)
        return status;
    leave_out(backend, host, status);
    return SHORE_OK;
}

shore_status backends_open(struct backends *backends, const struct config *config, const shore_host *host)
{
    json_t *configured = json_object_get(config->values, "backends");
    const char *name;
    json_t *settings;

    backends->default_name = json_string_value(json_object_get(config->values, "backend"));
    if (!json_object_get(configured, backends->default_name)) {
        fail(SHORE_BAD_CONFIG, "there is no \"%s\" among the backends", backends->default_name);
        return config_blame(config, SHORE_BAD_CONFIG, "backend", NULL);
    }

    backends->all = calloc(json_object_size(configured), sizeof *backends->all);
    if (!backends->all)
        return fail_memory();
    json_object_foreach(configured, name, settings) {
        struct backend *backend = &backends->all[backends->count++];
        backend->name = name;
        shore_status status = open_one(backend, config, host, settings);
        if (status != SHORE_OK)
            return status;
    }
    return SHORE_OK;
}

void backends_close(struct backends *backends)
{
    for (size_t i = 0; i < backends->count; i++)
        instance_close(&backends->all[i].instance);
    free(backends->all);
}

shore_status backends_find(const struct backends *backends, const char *name, struct backend **backend)
{
    if (!name)
        name = backends->default_name;
    for (size_t i = 0; i < backends->count; i++) {
        *backend = &backends->all[i];
        if (strcmp((*backend)->name, name) == 0)
            return failure_raise(&(*backend)->unavailable);
    }
    fail(SHORE_BAD_CONFIG, "no backend \"%s\" is configured; `shore doctor` lists those that are", name);
    return SHORE_BAD_CONFIG;
}

/* Takes the result of a callback on its way out of the gate. */
static shore_status leave(struct backend *backend, shore_status status)
{
    instance_leave(&backend->instance);
    return status;
}

static shore_status attach(struct backend *backend, bool create)
{
    if (!backend->descriptor.attach)
        return SHORE_OK;

    shore_status status = instance_enter(&backend->instance);
    if (status != SHORE_OK)
        return status;
    return leave(backend, backend->descriptor.attach(backend->instance.state, create));
}

static shore_status attach_one(struct backend *backend, const struct config *config, const shore_host *host,
                               const shore_core *core)
{
    shore_status status = attach(backend, false);

    /* It looks again even if there are extents, since another process may just have made both them and the storage. */
    if (status == SHORE_NOT_FOUND) {
        bool used;
        status = core->catalog->uses_backend(core->catalog_instance, backend->name, &used);
        if (status != SHORE_OK)
            return status;
        status = attach(backend, !used);
    }
    if (status == SHORE_OK)
        return core->catalog->reach_backend(core->catalog_instance, backend->name);
    if (status == SHORE_BAD_CONFIG || status == SHORE_NO_MEMORY)
        return config_blame(config, status, "backends", backend->name);

    /* To a get, SHORE_NOT_FOUND would mean that there is no such column. */
    leave_out(backend, host, status == SHORE_NOT_FOUND ? SHORE_IO : status);
    return SHORE_OK;
}

shore_status backends_attach(struct backends *backends, const struct config *config, const shore_host *host,
                             const shore_core *core)
{
    shore_status status = SHORE_OK;

    for (size_t i = 0; status == SHORE_OK && i < backends->count; i++) {
        if (backends->all[i].unavailable.status == SHORE_OK)
            status = attach_one(&backends->all[i], config, host, core);
    }
    return status;
}

shore_status backend_write(struct backend *backend, const shore_payload *payload, shore_locator *locator)
{
    *locator = (shore_locator){.writer = payload->writer, .size = payload->size};

    shore_status status = instance_enter(&backend->instance);
    if (status != SHORE_OK)
        return status;
    return leave(backend, backend->descriptor.write(backend->instance.state, payload, locator));
}

shore_status backend_read(struct backend *backend, const shore_locator *locator, uint64_t offset, void *buffer,
                          size_t size)
{
    shore_status status = instance_enter(&backend->instance);
    if (status != SHORE_OK)
        return status;
    return leave(backend, backend->descriptor.read(backend->instance.state, locator, offset, buffer, size));
}

shore_status backend_remove(struct backend *backend, const shore_locator *locator)
{
    shore_status status = instance_enter(&backend->instance);
    if (status != SHORE_OK)
        return status;
    return leave(backend, backend->descriptor.remove(backend->instance.state, locator));
}

shore_status backend_list(struct backend *backend, shore_file_visitor *visit, void *context)
{
    shore_status status = instance_enter(&backend->instance);
    if (status != SHORE_OK)
        return status;
    return leave(backend, backend->descriptor.list(backend->instance.state, visit, context));
}

shore_status backend_sync(struct backend *backend, const shore_locator *locator)
{
    if (!backend->descriptor.sync)
        return SHORE_OK;

    shore_status status = instance_enter(&backend->instance);
    if (status != SHORE_OK)
        return status;
    return leave(backend, backend->descriptor.sync(backend->instance.state, locator));
}

void backend_release(struct backend *backend, uint64_t writer)
{
    if (backend->instance.plugin && backend->descriptor.release && instance_enter(&backend->instance) == SHORE_OK) {
        backend->descriptor.release(backend->instance.state, writer);
        instance_leave(&backend->instance);
    }
}

shore_status backend_examine(struct backend *backend, char *detail, size_t size)
{
    shore_status status = failure_raise(&backend->unavailable);
    if (status != SHORE_OK)
        return status;

    snprintf(detail, size, "open");
    if (!backend->descriptor.examine)
        return SHORE_OK;
    status = instance_enter(&backend->instance);
    if (status != SHORE_OK)
        return status;
    return leave(backend, backend->descriptor.examine(backend->instance.state, detail, size));
}
