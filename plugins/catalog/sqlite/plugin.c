/* The SQLite catalogue's descriptor, and the life of an instance. */
#include <errno.h>
#include <sys/resource.h>

#include "callbacks.h"
#include "connection.h"
#include "entrance.h"
#include "schema.h"

#define LOG_INDEX_SIZE SHORE_KIB(32)

static void catalog_close(void *instance)
{
    struct catalog *catalog = instance;

    connections_close(catalog);
    shared_unmap(catalog->shared, catalog->shared_file);
    json_decref(catalog->reachable);
    free(catalog);
}

/* SQLite sizes the index of its log by itself, which under a smaller limit would raise SIGXFSZ. */
static shore_status check_file_size_limit(const shore_host *host)
{
    struct rlimit limit;

    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < LOG_INDEX_SIZE)
        return host->fail_errno(EFBIG, "the file size limit leaves no room for a catalogue");
    return SHORE_OK;
}

static shore_status catalog_open(const shore_host *host, json_t *config, void **instance)
{
    shore_status status = shore_check_keys(host, config, (const char *[]){"plugin", NULL});
    if (status == SHORE_OK)
        status = check_file_size_limit(host);
    if (status != SHORE_OK)
        return status;

    struct catalog *catalog = calloc(1, sizeof *catalog);
    if (!catalog)
        return host->fail(SHORE_NO_MEMORY, "out of memory");
    catalog->host = host;
    snprintf(catalog->path, sizeof catalog->path, "%s/catalog.db", host->store);

    status = schema_create_file(catalog);
    if (status != SHORE_OK) {
        free(catalog);
        return status;
    }

    status = connections_open(catalog);
    if (status == SHORE_OK)
        status = entrance_enter(catalog);
    if (status == SHORE_OK)
        *instance = catalog;
    else
        catalog_close(catalog);
    return status;
}

SHORE_EXPORT const shore_catalog shore_plugin_descriptor = {
    .plugin = {SHORE_PLUGIN(catalog, "sqlite"), .open = catalog_open, .close = catalog_close},
    .pin = catalog_pin,
    .unpin = catalog_unpin,
    .find = catalog_find,
    .describe = catalog_describe,
    .counters = catalog_counters,
    .commits = catalog_commits,
    .namings = catalog_namings,
    .await_commit = catalog_await_commit,
    .begin_session = catalog_begin_session,
    .end_session = catalog_end_session,
    .begin_lease = catalog_begin_lease,
    .end_lease = catalog_end_lease,
    .put = catalog_put,
    .copy = catalog_copy,
    .move = catalog_move,
    .remove = catalog_remove,
    .snapshot = catalog_snapshot,
    .reach_backend = catalog_reach_backend,
    .uses_backend = catalog_uses_backend,
    .unsynced = catalog_unsynced,
    .mark_synced = catalog_mark_synced,
    .begin_recovery = catalog_begin_recovery,
    .end_recovery = catalog_end_recovery,
    .list_dropped = catalog_list_dropped,
    .list_extents = catalog_list_extents,
    .locate = catalog_locate,
    .verify = catalog_verify,
    .lock_maintenance = catalog_lock_maintenance,
    .unlock_maintenance = catalog_unlock_maintenance,
    .next_visit = catalog_next_visit,
    .save_visit = catalog_save_visit,
    .window = catalog_window,
    .replace = catalog_replace,
    .expire = catalog_expire,
    .garbage = catalog_garbage,
    .forget_garbage = catalog_forget_garbage,
    .untidy_writers = catalog_untidy_writers,
    .forget_writers = catalog_forget_writers,
    .file_ranges = catalog_file_ranges,
    .find_if = catalog_find_if,
    .remove_if = catalog_remove_if,
    .describe_written = catalog_describe_written,
    .remove_rows = catalog_remove_rows,
};
