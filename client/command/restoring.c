/* Has a store's catalogue plugin restore its backup. */
#include "restoring.h"

#include "chosen_store.h"
#include "core/directory.h"
#include "core/loader.h"

shore_status restoring_open(struct restoring *restoring, const struct invocation *invocation)
{
    shore_status status = chosen_store_directory(invocation, &restoring->store);
    if (status != SHORE_OK)
        return status;
    if (!restoring->store || !directory_is_marked(restoring->store))
        return fail(SHORE_INVALID, "--url must be the directory of a store; for a daemon, that is its --store");
    return site_open(&restoring->site, restoring->store, chosen_store_config_file(invocation));
}

void restoring_close(struct restoring *restoring)
{
    site_close(&restoring->site);
    free(restoring->store);
}

shore_status restoring_run(struct restoring *restoring, const char *directory, shore_restoration manner, double *made)
{
    struct site *site = &restoring->site;
    const char *plugin = json_string_value(json_object_get(json_object_get(site->config.values, "catalog"), "plugin"));
    shore_catalog catalog;

    shore_status status = loader_load(site->config.plugin_path, "catalog", plugin, &catalog, sizeof catalog);
    if (status != SHORE_OK)
        return status;
    if (!catalog.restore)
        return fail(SHORE_UNSUPPORTED, "this catalogue is on a server, whose own tools restore it");

    /* A plugin that is at work on a copy must not be led to the original. */
    site->host.store = site->host.location = directory;
    status = catalog.restore(&site->host, directory, manner, made);
    site->host.store = site->host.location = restoring->store;
    return status;
}
