/* Opens and closes the parts of a store: directory, configuration, log, catalogue and backends. */
#include "store.h"

#include <errno.h>

#include "directory.h"
#include "host.h"
#include "loader.h"
#include "pool.h"

#define BOOT_ID "/proc/sys/kernel/random/boot_id"

SHORE_PRINTF(3) static void host_log(const shore_host *host, shore_log_level level, const char *format, ...)
{
    const struct store *store = (const struct store *)((const char *)host - offsetof(struct store, host));
    va_list arguments;

    va_start(arguments, format);
    log_write(&store->log, level, format, arguments);
    va_end(arguments);
}

static shore_status read_boot(struct store *store)
{
    FILE *file = fopen(BOOT_ID, "re");
    bool found = file && fscanf(file, "%63s", store->boot) == 1;
    int number = errno;

    if (file)
        (void)fclose(file);
    store->host.boot = store->boot;
    return found ? SHORE_OK : fail_errno(number, "cannot read " BOOT_ID);
}

static shore_status open_catalog(struct store *store)
{
    json_t *settings = json_object_get(store->config.values, "catalog");
    const char *plugin = json_string_value(json_object_get(settings, "plugin"));
    shore_catalog *catalog = &store->catalog;

    shore_status status = loader_load(store->config.plugin_path, "catalog", plugin, catalog, sizeof *catalog);
    if (status == SHORE_OK && (catalog->plugin.threads != SHORE_THREADS_PARALLEL || !catalog->examine))
        status =
            fail(SHORE_BAD_CONFIG, "the catalog plugin \"%s\" must be thread-safe and have every callback", plugin);
    if (status == SHORE_OK)
        status = instance_open(&store->catalog_instance, &catalog->plugin, &store->host, settings);
    if (status != SHORE_OK)
        return status == SHORE_BAD_CONFIG ? config_blame(&store->config, status, "catalog", NULL) : status;

    store->core.catalog = catalog;
    store->core.catalog_instance = store->catalog_instance.state;
    return SHORE_OK;
}

/* A new catalogue over the files of a lost one would have them all collected. */
static shore_status doubt_newness(struct store *store)
{
    bool found;

    shore_status status = backends_have_files(&store->backends, &found);
    store->host.store_is_new = !found;
    return status;
}

static bool open_pools(struct store *store)
{
    json_int_t threads = json_integer_value(json_object_get(store->config.values, "threads"));

    store->pool = pool_new(threads < UINT16_MAX ? (unsigned)threads : UINT16_MAX);
    store->crew =
        store->pool && !threads && pool_cores() > pool_width(store->pool) ? pool_new(pool_cores()) : store->pool;
    return store->crew != NULL;
}

shore_status store_open(struct store *store, const char *directory, const char *config_file)
{
    char *absolute = NULL;
    shore_identity marked = {""};

    store->host = host_services;
    store->host.log = host_log;
    pthread_mutex_init(&store->lease_mutex, NULL);
    shore_status status = directory_open(directory, &absolute, &store->host.store_is_new, &marked);
    store->host.store = store->host.location = absolute;
    if (status == SHORE_OK)
        status = read_boot(store);
    if (status == SHORE_OK)
        status = config_load(&store->config, absolute, config_file);
    if (status != SHORE_OK)
        return status;

    if (log_open(&store->log, json_object_get(store->config.values, "log")) != SHORE_OK)
        return config_blame(&store->config, SHORE_BAD_CONFIG, "log", "to");
    store->processors = processors_new(&store->config, &store->host);
    if (!store->processors || !open_pools(store))
        return fail_memory();

    bool unmarked = store->host.store_is_new;
    status = backends_open(&store->backends, &store->config, &store->host);
    store->core.automatic = store->backends.automatic;
    if (status == SHORE_OK && unmarked)
        status = doubt_newness(store);
    if (status == SHORE_OK)
        status = open_catalog(store);
    if (status != SHORE_OK)
        return status;

    /* Another catalogue would have this one's files collected. */
    shore_identity identity = store->catalog.identity(store->core.catalog_instance);
    if (*marked.text && strcmp(marked.text, identity.text) != 0)
        return fail(SHORE_BAD_CONFIG,
                    "the configured catalogue is another store's: it is %s, but this directory's is %s", identity.text,
                    marked.text);

    status = backends_attach(&store->backends, &store->core);
    return status == SHORE_OK && unmarked ? directory_mark(absolute, identity) : status;
}

void store_close(struct store *store)
{
    if (store->crew != store->pool)
        pool_destroy(store->crew);
    pool_destroy(store->pool);
    processors_destroy(store->processors);
    backends_close(&store->backends);
    instance_close(&store->catalog_instance);
    log_close(&store->log);
    config_clear(&store->config);
    free((char *)store->host.store);
}
