/* A store's processors, each of which is loaded when a step first needs it. */
#include "processors.h"

#include "../error.h"
#include "../instance.h"
#include "../loader.h"

struct loaded {
    struct loaded *next;
    shore_processor descriptor;
    json_t *settings;
    struct instance instance;
};

struct processors {
    const struct config *config;
    const shore_host *host;
    pthread_mutex_t mutex;
    struct loaded *first;
};

struct processors *processors_new(const struct config *config, const shore_host *host)
{
    struct processors *processors = malloc(sizeof *processors);

    if (processors)
        *processors = (struct processors){config, host, PTHREAD_MUTEX_INITIALIZER};
    return processors;
}

static void unload(struct loaded *loaded)
{
    instance_close(&loaded->instance);
    json_decref(loaded->settings);
    free(loaded);
}

void processors_destroy(struct processors *processors)
{
    while (processors && processors->first) {
        struct loaded *loaded = processors->first;
        processors->first = loaded->next;
        unload(loaded);
    }
    free(processors);
}

static shore_status load(const struct processors *processors, const char *name, struct loaded *loaded)
{
    const struct config *config = processors->config;
    json_t *configured = json_object_get(json_object_get(config->values, "processors"), name);
    shore_processor *descriptor = &loaded->descriptor;

    loaded->settings = configured ? json_incref(configured) : json_object();
    if (!loaded->settings)
        return fail_memory();

    shore_status status = loader_load(config->plugin_path, "processor", name, descriptor, sizeof *descriptor);
    if (status != SHORE_OK)
        return status == SHORE_BAD_CONFIG ? SHORE_UNSUPPORTED : status;
    if (descriptor->plugin.threads != SHORE_THREADS_PARALLEL || !descriptor->encode != !descriptor->decode)
        return fail(SHORE_BAD_CONFIG, "the processor \"%s\" must be thread-safe, and decode what it encodes", name);

    status = instance_open(&loaded->instance, &descriptor->plugin, processors->host, loaded->settings);
    return status == SHORE_OK ? SHORE_OK : config_blame(config, status, "processors", name);
}

shore_status processors_find(struct processors *processors, const char *name, shore_worker *worker)
{
    SHORE_LOCKED(&processors->mutex);
    struct loaded *loaded = processors->first;

    while (loaded && strcmp(loaded->descriptor.plugin.name, name) != 0)
        loaded = loaded->next;
    if (!loaded) {
        loaded = calloc(1, sizeof *loaded);
        if (!loaded)
            return fail_memory();

        shore_status status = load(processors, name, loaded);
        if (status != SHORE_OK) {
            unload(loaded);
            return status;
        }
        loaded->next = processors->first;
        processors->first = loaded;
    }
    *worker = (shore_worker){&loaded->descriptor, loaded->instance.state};
    return SHORE_OK;
}
