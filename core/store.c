/* Opens and closes the parts of a store: directory, configuration, log, catalogue and backends. */
#include "store.h"

#include <errno.h>

#include "directory.h"
#include "loader.h"
#include "pool.h"

#define BOOT_ID "/proc/sys/kernel/random/boot_id"

static shore_status read_boot(struct store *store)
{
    FILE *file = fopen(BOOT_ID, "re");
    bool found = file && fscanf(file, "%63s", store->boot) == 1;
    int number = errno;

    if (file)
        (void)fclose(file);
    store->site.host.boot = store->boot;
    return found ? SHORE_OK : fail_errno(number, "cannot read " BOOT_ID);
}

static shore_status open_catalog(struct store *store)
{
    json_t *settings = json_object_get(store->site.config.values, "catalog");
    const char *plugin = json_string_value(json_object_get(settings, "plugin"));
    shore_catalog *catalog = &store->catalog;

    shore_status status = loader_load(store->site.config.plugin_path, "catalog", plugin, catalog, sizeof *catalog);
    if (status == SHORE_OK && (catalog->plugin.threads != SHORE_THREADS_PARALLEL || !catalog->examine))
        status =
            fail(SHORE_BAD_CONFIG, "the catalog plugin \"%s\" must be thread-safe and have every callback", plugin);
    if (status == SHORE_OK)
        status = instance_open(&store->catalog_instance, &catalog->plugin, &store->site.host, settings);
    if (status != SHORE_OK)
        return status == SHORE_BAD_CONFIG ? config_blame(&store->site.config, status, "catalog", NULL) : status;

    store->core.catalog = catalog;
    store->core.catalog_instance = store->catalog_instance.state;
    return SHORE_OK;
}

/* A new catalogue over the files of a lost one would have them all collected. */
static shore_status doubt_newness(struct store *store)
{
    bool found;

    shore_status status = backends_have_files(&store->backends, &found);
    store->site.host.store_is_new = !found;
    return status;
}

static bool open_pools(struct store *store)
{
    json_int_t threads = json_integer_value(json_object_get(store->site.config.values, "threads"));

    store->pool = pool_new(threads < UINT16_MAX ? (unsigned)threads : UINT16_MAX);
    store->crew =
        store->pool && !threads && pool_cores() > pool_width(store->pool) ? pool_new(pool_cores()) : store->pool;
    return store->crew != NULL;
}

shore_status store_open(struct store *store, const char *directory, const char *config_file)
{
    bool unmarked = false;
    shore_identity marked = {""};

    pthread_mutex_init(&store->lease_mutex, NULL);
    shore_status status = directory_open(directory, &store->directory, &unmarked, &marked);
    if (status == SHORE_OK)
        status = site_open(&store->site, store->directory, config_file);
    if (status == SHORE_OK)
        status = read_boot(store);
    if (status != SHORE_OK)
        return status;

    store->site.host.store_is_new = unmarked;
    store->processors = processors_new(&store->site.config, &store->site.host);
    if (!store->processors || !open_pools(store))
        return fail_memory();

    status = backends_open(&store->backends, &store->site.config, &store->site.host);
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
    return status == SHORE_OK && unmarked ? directory_mark(store->directory, identity) : status;
}

void store_close(struct store *store)
{
    if (store->crew != store->pool)
        pool_destroy(store->crew);
    pool_destroy(store->pool);
    processors_destroy(store->processors);
    backends_close(&store->backends);
    instance_close(&store->catalog_instance);
    site_close(&store->site);
    free(store->directory);
}
