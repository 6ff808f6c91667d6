/* A store's configured backends, each of which is made ready when it is first needed. A program that never uses HDF5 or
 * Ceph then neither loads their libraries nor waits for their servers. */
#include "backends.h"

#include <stdio.h>

#include "clock.h"
#include "directory.h"
#include "idle.h"
#include "loader.h"

static bool is_complete(const shore_backend *descriptor)
{
    return descriptor->write && descriptor->read && descriptor->remove && descriptor->list &&
           (descriptor->largest_file == 0 || descriptor->largest_file >= LEAST_LARGEST_FILE) &&
           (descriptor->kind != SHORE_BACKEND_REMOTE || !descriptor->sync);
}

static shore_status load(const struct backends *backends, struct backend *backend)
{
    const char *plugin = json_string_value(json_object_get(backend->settings, "plugin"));
    shore_backend *descriptor = &backend->descriptor;

    shore_status status = loader_load(backends->config->plugin_path, "backend", plugin, descriptor, sizeof *descriptor);
    if (status == SHORE_OK && !is_complete(descriptor))
        return fail(SHORE_BAD_CONFIG,
                    "the backend plugin \"%s\" lacks one of write, read, remove and list, has a largest_file below "
                    "64 KiB, or is remote and has sync",
                    plugin);
    return status;
}

static void leave_out(const struct backends *backends, struct backend *backend, shore_status status)
{
    const shore_core *core = backends->core;

    failure_keep(&backend->failure, status);
    backends->host->log(backends->host, SHORE_LOG_WARNING, "the backend \"%s\" is left out: %s", backend->name,
                        error_message());
    if (core)
        core->catalog->reach_backend(core->catalog_instance, backend->name, false);
    backend->state = BACKEND_LEFT_OUT;
}

/* Fails only for a fault in the configuration. */
static shore_status open_one(const struct backends *backends, struct backend *backend)
{
    bool misconfigured = false;

    if (backend->state != BACKEND_CONFIGURED)
        return SHORE_OK;
    shore_status status = load(backends, backend);
    if (status == SHORE_OK) {
        status = instance_open(&backend->instance, &backend->descriptor.plugin, backends->host, backend->settings);
        misconfigured = status == SHORE_BAD_CONFIG;
    }
    if (status == SHORE_OK) {
        backend->state = BACKEND_OPEN;
        return SHORE_OK;
    }

    config_blame(backends->config, status, "backends", backend->name);
    if (misconfigured || status == SHORE_NO_MEMORY)
        return status;
    leave_out(backends, backend, status);
    return SHORE_OK;
}

static bool is_wanted(const struct backends *backends, const struct backend *backend)
{
    return strcmp(backend->name, backends->default_name) == 0 ||
           !config_is_shipped(backends->config, "backends", backend->name);
}

shore_status backends_open(struct backends *backends, const struct config *config, const shore_host *host)
{
    json_t *configured = json_object_get(config->values, "backends");
    const char *name;
    json_t *settings;

    *backends = (struct backends){config, host};
    backends->default_name = json_string_value(json_object_get(config->values, "backend"));
    backends->automatic = strcmp(backends->default_name, "auto") == 0;
    if (backends->automatic)
        backends->default_name = json_object_iter_key(json_object_iter(configured));
    if (!json_object_get(configured, backends->default_name)) {
        fail(SHORE_BAD_CONFIG, "there is no \"%s\" among the backends", backends->default_name);
        return config_blame(config, SHORE_BAD_CONFIG, "backend", NULL);
    }

    backends->all = calloc(json_object_size(configured), sizeof *backends->all);
    if (!backends->all)
        return fail_memory();
    json_object_foreach(configured, name, settings) {
        struct backend *backend = &backends->all[backends->count++];
        *backend = (struct backend){name, settings, .mutex = PTHREAD_MUTEX_INITIALIZER};
        if (json_object_set_new(settings, "name", json_string(name)) != 0)
            return fail_memory();

        shore_status status = is_wanted(backends, backend) ? open_one(backends, backend) : SHORE_OK;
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

static shore_status note_file(void *found, const shore_locator *file)
{
    (void)file;
    *(bool *)found = true;
    return SHORE_OK;
}

shore_status backends_have_files(struct backends *backends, bool *found)
{
    shore_status status = SHORE_OK;

    *found = false;
    for (struct backend *backend = backends->all; status == SHORE_OK && backend < backends->all + backends->count;
         backend++) {
        /* One that ships has its files under its name in the store. */
        if (directory_has(backends->host->store, backend->name))
            status = open_one(backends, backend);
        if (status == SHORE_OK && backend->state == BACKEND_OPEN && backend->descriptor.kind == SHORE_BACKEND_LOCAL)
            status = backend_list(backend, note_file, found);
    }
    return status;
}

static shore_status find_storage(const shore_core *core, struct backend *backend, const char *identity)
{
    shore_status status = backend_attach(backend, identity, backend->descriptor.kind == SHORE_BACKEND_VOLATILE);
    if (status != SHORE_NOT_FOUND)
        return status;

    /* It looks again even if there are extents, since another process may just have made both them and the storage. */
    bool used;
    status = core->catalog->uses_backend(core->catalog_instance, backend->name, &used);
    if (status == SHORE_OK)
        status = backend_attach(backend, identity, !used);

    /* To a get, SHORE_NOT_FOUND would mean that there is no such column. */
    return status == SHORE_NOT_FOUND ? SHORE_IO : status;
}

static shore_status attach(const struct backends *backends, struct backend *backend)
{
    const shore_core *core = backends->core;
    shore_identity identity;

    shore_status status =
        core->catalog->add_backend(core->catalog_instance, backend->name, backend->descriptor.kind, &identity);
    if (status == SHORE_OK)
        status = find_storage(core, backend, identity.text);
    if (status == SHORE_OK)
        backend->state = BACKEND_READY;
    return status == SHORE_BAD_CONFIG ? config_blame(backends->config, status, "backends", backend->name) : status;
}

/* Its unsynced extents can be verified after a reboot only while the store opens, so a local backend that was away must
 * not come back later. A full disk or a busy catalogue is no sign of that. */
static bool is_away_for_good(const struct backend *backend, shore_status status)
{
    return backend->descriptor.kind == SHORE_BACKEND_LOCAL && status != SHORE_OK && status != SHORE_NO_MEMORY &&
           status != SHORE_NO_SPACE && status != SHORE_TIMEOUT;
}

shore_status backends_attach(struct backends *backends, const shore_core *core)
{
    backends->core = core;
    for (struct backend *backend = backends->all; backend < backends->all + backends->count; backend++) {
        shore_status status =
            core->catalog->reach_backend(core->catalog_instance, backend->name, backend->state != BACKEND_LEFT_OUT);
        if (status == SHORE_OK && backend->state == BACKEND_OPEN && backend->descriptor.kind == SHORE_BACKEND_LOCAL)
            status = attach(backends, backend);

        if (status == SHORE_BAD_CONFIG || status == SHORE_NO_MEMORY)
            return status;
        if (status != SHORE_OK)
            leave_out(backends, backend, status);
    }
    return SHORE_OK;
}

static shore_status make_ready(const struct backends *backends, struct backend *backend)
{
    if (backend->state != BACKEND_OPEN)
        return failure_raise(&backend->failure);

    shore_status status = attach(backends, backend);
    backend->failure.status = SHORE_OK;
    if (is_away_for_good(backend, status))
        leave_out(backends, backend, status);
    else
        failure_keep(&backend->failure, status);
    backend->attempts++;
    return status;
}

static shore_status lock(struct backend *backend)
{
    struct timespec deadline = clock_deadline();

    idle_begin();
    int number = pthread_mutex_clocklock(&backend->mutex, CLOCK_MONOTONIC, &deadline);
    idle_end();
    return number == 0 ? SHORE_OK : fail_errno(number, "waiting for the backend \"%s\"", backend->name);
}

struct backend *backends_named(const struct backends *backends, const char *name)
{
    for (size_t i = 0; i < backends->count; i++) {
        if (strcmp(backends->all[i].name, name) == 0)
            return &backends->all[i];
    }
    return NULL;
}

shore_status backends_load(const struct backends *backends, const char *name, struct backend **backend)
{
    shore_status status = SHORE_OK;

    *backend = backends_named(backends, name ? name : backends->default_name);
    if (!*backend) {
        fail(SHORE_BAD_CONFIG, "no backend \"%s\" is configured; `shore doctor` lists those that are", name);
        return SHORE_BAD_CONFIG;
    }
    if ((*backend)->state == BACKEND_CONFIGURED && (status = lock(*backend)) == SHORE_OK) {
        status = open_one(backends, *backend);
        pthread_mutex_unlock(&(*backend)->mutex);
    }
    return (*backend)->state == BACKEND_LEFT_OUT ? failure_raise(&(*backend)->failure) : status;
}

shore_status backends_find(const struct backends *backends, const char *name, struct backend **backend)
{
    shore_status status = backends_load(backends, name, backend);
    if (status != SHORE_OK || (*backend)->state == BACKEND_READY)
        return status;

    /* Those who wait while another thread tries in vain share its failure, or each would add a timeout to the next. */
    unsigned attempts = (*backend)->attempts;
    status = lock(*backend);
    if (status != SHORE_OK)
        return status;
    status = attempts == (*backend)->attempts ? make_ready(backends, *backend) : failure_raise(&(*backend)->failure);
    pthread_mutex_unlock(&(*backend)->mutex);
    return status;
}

shore_status backends_examine(const struct backends *backends, struct backend *backend, char *detail, size_t size)
{
    const shore_core *core = backends->core;
    bool used = is_wanted(backends, backend) || backend->state != BACKEND_CONFIGURED;

    shore_status status = used ? SHORE_OK : core->catalog->uses_backend(core->catalog_instance, backend->name, &used);
    snprintf(detail, size, "%s", used ? "open" : "not in use yet");
    if (status != SHORE_OK || !used)
        return status;

    status = backends_find(backends, backend->name, &backend);
    return status == SHORE_OK ? backend_examine(backend, detail, size) : status;
}
