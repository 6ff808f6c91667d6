/* Has a store's catalogue plugin restore its backup. */
#include "restoring.h"

#include "core/directory.h"
#include "core/loader.h"
#include "core/site.h"
#include "flags.h"
#include "library.h"

shore_status restoring_find_store(const struct invocation *invocation, char **directory)
{
    shore_status status = library_directory(invocation, directory);

    if (status == SHORE_OK && (!*directory || !directory_is_marked(*directory)))
        return fail(SHORE_INVALID, "--url must be the directory of a store; for a daemon, that is its --store");
    return status;
}

shore_status restoring_run(const struct invocation *invocation, const char *directory, double *made)
{
    SCOPED_SITE site = {0};
    shore_catalog catalog;

    shore_status status = site_open(&site, directory, library_config_file(invocation));
    if (status != SHORE_OK)
        return status;

    const char *plugin = json_string_value(json_object_get(json_object_get(site.config.values, "catalog"), "plugin"));
    status = loader_load(site.config.plugin_path, "catalog", plugin, &catalog, sizeof catalog);
    if (status == SHORE_OK && !catalog.restore)
        return fail(SHORE_UNSUPPORTED, "this catalogue is on a server, whose own tools restore it");
    return status == SHORE_OK ? catalog.restore(&site.host, directory, flag_value(invocation, "overwrite"), made)
                              : status;
}
