/* The SQLite catalogue: a database in the store's directory. */
#include "callbacks.h"
#include "instance.h"

static shore_status sqlite_open(const shore_host *host, json_t *config, void **instance)
{
    json_t *moved_from = json_object_get(config, "moved_from");

    shore_status status = shore_check_keys(host, config, (const char *[]){"plugin", "moved_from", NULL});
    if (status == SHORE_OK && moved_from && !json_is_string(moved_from))
        return host->fail(SHORE_BAD_CONFIG, "\"moved_from\" must be the path that the store had");
    return status == SHORE_OK ? instance_open(host, host->store, NULL, json_string_value(moved_from), instance)
                              : status;
}

SHORE_EXPORT const shore_catalog shore_plugin_descriptor = {
    .plugin = {SHORE_PLUGIN(catalog, "sqlite"), .open = sqlite_open, .close = catalog_close},
    CATALOG_CALLBACKS,
};
