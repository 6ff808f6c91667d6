/* The SQLite catalogue: a database in the store's directory. */
#include "callbacks.h"
#include "instance.h"

static shore_status sqlite_open(const shore_host *host, json_t *config, void **instance)
{
    json_t *moved_from = json_object_get(config, "moved_from");
    json_t *backup = json_object_get(config, "backup");

    shore_status status = shore_check_keys(host, config, (const char *[]){"plugin", "moved_from", "backup", NULL});
    if (status != SHORE_OK)
        return status;
    if (moved_from && !json_is_string(moved_from))
        return host->fail(SHORE_BAD_CONFIG, "\"moved_from\" must be the path that the store had");
    if (backup && !json_is_boolean(backup))
        return host->fail(SHORE_BAD_CONFIG, "\"backup\" must be true or false");
    return instance_open(host, host->store, NULL,
                         (struct catalog_settings){json_string_value(moved_from), !json_is_false(backup)}, instance);
}

SHORE_EXPORT const shore_catalog shore_plugin_descriptor = {
    .plugin = {SHORE_PLUGIN(catalog, "sqlite"), .open = sqlite_open, .close = catalog_back_up_and_close},
    CATALOG_CALLBACKS,
    .back_up = catalog_back_up,
    .restore = catalog_restore,
};
