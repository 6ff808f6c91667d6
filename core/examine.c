/* Tries every backend, plugin and workflow that a store can see, for `shore doctor`. */
#include "examine.h"

#include <stdio.h>

#include "loader.h"
#include "store.h"
#include "workflow.h"

/* Like the other functions here, returns nonzero if memory ran out. */
static int add_check(json_t *checks, const char *what, const char *name, shore_status status, const char *detail)
{
    char title[256];

    snprintf(title, sizeof title, "%s %s", what, name);
    return json_array_append_new(checks,
                                 json_pack("{s:o, s:b, s:o}", "name", error_to_json(title), "ok", status == SHORE_OK,
                                           "detail", error_to_json(status == SHORE_OK ? detail : error_message())));
}

static int examine_configuration(struct store *store, json_t *checks)
{
    json_auto_t *files = json_object();
    const char *key;
    json_t *file;
    int failed = 0;

    json_object_foreach(store->site.config.origins, key, file)
        failed |= json_object_set_nocheck(files, json_string_value(file), file);
    json_object_foreach(files, key, file)
        failed |= add_check(checks, "configuration", "file", SHORE_OK, key);
    return failed;
}

static int examine_catalog(const shore_core *core, json_t *checks)
{
    char detail[ERROR_MESSAGE_SIZE];

    shore_status status = core->catalog->examine(core->catalog_instance, detail, sizeof detail);
    if (status == SHORE_OK)
        status = core->catalog->verify(core->catalog_instance);
    return add_check(checks, "store", "catalogue", status, detail);
}

static int examine_backends(struct store *store, json_t *checks)
{
    char detail[ERROR_MESSAGE_SIZE];
    int failed = 0;

    for (size_t i = 0; i < store->backends.count; i++) {
        struct backend *backend = &store->backends.all[i];
        failed |= add_check(checks, "backend", backend->name,
                            backends_examine(&store->backends, backend, detail, sizeof detail), detail);
    }
    return failed;
}

static int examine_plugins(struct store *store, json_t *checks, const char *kind)
{
    char what[32];
    size_t index;
    json_t *name;

    snprintf(what, sizeof what, "%s plugin", kind);
    json_auto_t *names = loader_list(store->site.config.plugin_path, kind);
    int failed = !names;
    json_array_foreach(names, index, name) {
        shore_plugin plugin;
        shore_status status =
            loader_load(store->site.config.plugin_path, kind, json_string_value(name), &plugin, sizeof plugin);

        /* Few hosts have every plugin's library. If it is needed, the check of what needs it has failed. */
        bool optional = status != SHORE_OK && strcmp(kind, "stage") != 0 && strcmp(kind, "router") != 0;
        if (optional)
            fail(status, "left out: %s", error_message());
        failed |= add_check(checks, what, json_string_value(name), optional ? SHORE_OK : status,
                            optional ? error_message() : "loads");
    }
    return failed;
}

static int examine_workflows(struct store *store, json_t *checks)
{
    struct stages stages = {.config = &store->site.config, .host = &store->site.host};
    json_auto_t *names = loader_list_files(store->site.config.workflow_path, "", ".json");
    int failed = !names;
    size_t index;
    json_t *name;

    json_array_foreach(names, index, name) {
        struct workflow *workflow;
        shore_status status = workflow_load(&stages, json_string_value(name), &workflow);
        failed |= add_check(checks, "workflow", json_string_value(name), status, "loads");
        workflow_release(workflow);
    }
    stages_close(&stages);
    return failed;
}

shore_status examine_store(const shore_core *core, json_t *checks)
{
    static const char *const kinds[] = {"catalog",         "backend",      "stage",   "processor",
                                        "message_network", "data_network", "monitor", "router"};
    struct store *store = store_of(core);

    int failed = examine_configuration(store, checks);
    failed |= examine_catalog(core, checks);
    failed |= examine_backends(store, checks);

    /* Trying the rest means loading code, which no client may have a daemon do. */
    if (store->site.host.location != store->site.host.store)
        return failed ? fail_memory() : SHORE_OK;
    failed |= examine_workflows(store, checks);
    for (size_t i = 0; i < SHORE_COUNT(kinds); i++)
        failed |= examine_plugins(store, checks, kinds[i]);
    return failed ? fail_memory() : SHORE_OK;
}
