/* Has a store's catalogue plugin restore its backup. */
#include "restoring.h"

#include "core/directory.h"
#include "core/loader.h"
#include "core/options.h"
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

/* That of `memory` is only where each store makes a directory of its own. */
static bool leaves_store(json_t *backend)
{
    const char *path = json_string_value(json_object_get(backend, "path"));

    return path && (*path == '/' || strstr(path, "..")) && !options_say(backend, "plugin", "memory");
}

shore_status restoring_require_portable(const struct invocation *invocation, const char *directory)
{
    SCOPED_SITE site = {0};
    const char *name;
    json_t *backend;

    shore_status status = site_open(&site, directory, library_config_file(invocation));
    if (status != SHORE_OK)
        return status;
    if (json_object_get(json_object_get(site.config.values, "catalog"), "moved_from"))
        return fail(SHORE_BAD_CONFIG,
                    "with \"moved_from\" a copy would take over this store's cells on servers; remove it");
    json_object_foreach(json_object_get(site.config.values, "backends"), name, backend) {
        if (leaves_store(backend))
            return fail(SHORE_BAD_CONFIG,
                        "a copy would share the directory of the backend \"%s\"; make its \"path\" a name in the "
                        "store, which may be a link",
                        name);
    }
    return SHORE_OK;
}

shore_status restoring_run(const struct invocation *invocation, const char *directory, shore_restoration manner,
                           double *made)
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
    return status == SHORE_OK ? catalog.restore(&site.host, directory, manner, made) : status;
}
