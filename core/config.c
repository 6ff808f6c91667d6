/* A store's configuration: the defaults that ship, then the store's config.json, then one file that the user names. */
#include "config.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>

#include "error.h"
#include "json_file.h"
#include "loader.h"
#include "log.h"

static bool accepts_level(json_t *value)
{
    return log_level_named(json_string_value(value)) >= 0;
}

static bool accepts_instance(json_t *value)
{
    return json_accepts_string(json_object_get(value, "plugin"));
}

static const struct json_key top_keys[] = {
    {"version", json_accepts_count, "1, with no point or quotes"},
    {"backend", json_accepts_string, "the name of a backend, or \"auto\""},
    {"backends", json_accepts_object, "an object with an entry for each backend"},
    {"catalog", accepts_instance, "an object that names its \"plugin\""},
    {"monitor", accepts_instance, "an object that names its \"plugin\""},
    {"router", accepts_instance, "an object that names its \"plugin\""},
    {"summary", accepts_instance, "an object that names its \"plugin\""},
    {"processors", json_accepts_object, "an object with an entry for each processor to configure"},
    {"stages", json_accepts_object, "an object with an entry for each stage to configure"},
    {"workflow", json_accepts_string, "the name of a workflow"},
    {"log", json_accepts_object, "an object with \"level\" and \"to\""},
    {"maintenance", json_accepts_boolean, "true or false"},
    {"networks", json_accepts_object, "an object with \"message\" and \"data\""},
    {"daemon", json_accepts_object, "an object with the daemon's settings"},
    {"threads", json_accepts_count, "a whole number above 0"},
    {"plugin_path", json_accepts_strings, "a list of directories"},
    {"workflow_path", json_accepts_strings, "a list of directories"},
    {NULL},
};

static const struct json_key log_keys[] = {
    {"level", accepts_level, "\"error\", \"warning\", \"info\" or \"debug\""},
    {"to", json_accepts_string, "\"stderr\", \"syslog\" or a file"},
    {NULL},
};

static const struct json_key network_keys[] = {
    {"message", json_accepts_string, "the name of a message network"},
    {"launch", json_accepts_string, "the name of a message network"},
    {"data", json_accepts_strings, "a list of names of data networks"},
    {NULL},
};

static shore_status check_file(const char *file, json_t *content)
{
    const char *name;
    json_t *value;

    shore_status status = json_file_check(file, "", content, top_keys);
    if (status != SHORE_OK)
        return status;

    json_object_foreach(json_object_get(content, "backends"), name, value) {
        if (!accepts_instance(value))
            return fail(SHORE_BAD_CONFIG, "%s: \"backends.%s\" must be an object that names its \"plugin\"", file,
                        name);
        if (strcmp(name, "auto") == 0)
            return fail(SHORE_BAD_CONFIG, "%s: \"backends.auto\" needs another name; \"auto\" is reserved", file);
    }
    for (const char *const *key = (const char *[]){"stages", "processors", NULL}; *key; key++) {
        json_object_foreach(json_object_get(content, *key), name, value) {
            if (!json_is_object(value))
                return fail(SHORE_BAD_CONFIG, "%s: \"%s.%s\" must be an object", file, *key, name);
        }
    }
    status = json_file_check(file, "log.", json_object_get(content, "log"), log_keys);
    return status == SHORE_OK ? json_file_check(file, "networks.", json_object_get(content, "networks"), network_keys)
                              : status;
}

static int make_absolute(json_t *path, const char *directory)
{
    char absolute[PATH_MAX];

    if (json_string_value(path)[0] == '/')
        return 0;
    snprintf(absolute, sizeof absolute, "%s/%s", directory, json_string_value(path));
    return json_string_set_nocheck(path, absolute);
}

static int make_all_absolute(json_t *paths, const char *directory)
{
    size_t count = json_accepts_strings(paths) ? json_array_size(paths) : 0;
    int failed = 0;

    for (size_t i = 0; i < count; i++)
        failed |= make_absolute(json_array_get(paths, i), directory);
    return failed;
}

/* A relative path means the same in every process: it starts at the file that holds it. */
static shore_status resolve_paths(const char *file, json_t *content)
{
    static const char *const lists[] = {"plugin_path", "workflow_path"};
    const char *name;
    json_t *settings;
    int failed = 0;

    SHORE_AUTO_FREE char *real = realpath(file, NULL);
    if (!real)
        return fail_errno(errno, "cannot resolve %s", file);
    const char *directory = dirname(real);

    for (size_t i = 0; i < SHORE_COUNT(lists); i++)
        failed |= make_all_absolute(json_object_get(content, lists[i]), directory);
    json_object_foreach(json_object_get(content, "processors"), name, settings)
        failed |= make_all_absolute(json_object_get(settings, "path"), directory);

    json_t *path = json_object_get(json_object_get(content, "log"), "to");
    if (path && strcmp(json_string_value(path), "stderr") != 0 && strcmp(json_string_value(path), "syslog") != 0)
        failed |= make_absolute(path, directory);
    return failed ? fail_memory() : SHORE_OK;
}

typedef struct {
    char text[256];
} dotted_key;

static dotted_key join_key(const char *key, const char *member)
{
    dotted_key joined;

    snprintf(joined.text, sizeof joined.text, "%s%s%s", key, member ? "." : "", member ? member : "");
    return joined;
}

/* Objects merge by key, except those that name a plugin. Any other value replaces the one before it. */
static int merge_value(struct config *config, const char *file, const char *key, json_t *value)
{
    json_t *earlier = json_object_get(config->values, key);
    const char *member;
    json_t *entry;

    int failed = json_object_set_new(config->origins, key, json_string_nocheck(file));
    json_object_foreach(value, member, entry)
        failed |= json_object_set_new_nocheck(config->origins, join_key(key, member).text, json_string_nocheck(file));

    if (json_is_object(earlier) && !accepts_instance(earlier))
        return failed | json_object_update(earlier, value);
    return failed | json_object_set(config->values, key, value);
}

static shore_status merge_file(struct config *config, const char *file)
{
    json_auto_t *content = NULL;
    const char *key;
    json_t *value;

    shore_status status = json_file_read(file, &content);
    if (status == SHORE_OK)
        status = check_file(file, content);
    if (status == SHORE_OK)
        status = resolve_paths(file, content);
    if (status != SHORE_OK)
        return status;

    json_object_foreach(content, key, value) {
        if (merge_value(config, file, key, value) != 0)
            return fail_memory();
    }
    return SHORE_OK;
}

static shore_status merge_files(struct config *config, const char *home, const char *store, const char *named)
{
    char file[PATH_MAX];

    snprintf(file, sizeof file, "%s/plugins/defaults.json", home);
    config->shipped = strdup(file);
    shore_status status = config->shipped ? merge_file(config, file) : fail_memory();
    if (status != SHORE_OK)
        return status;

    if (store) {
        snprintf(file, sizeof file, "%s/config.json", store);
        status = merge_file(config, file);
    }
    if (status != SHORE_OK && status != SHORE_NOT_FOUND)
        return status;
    return named ? merge_file(config, named) : SHORE_OK;
}

shore_status config_load(struct config *config, const char *store, const char *named)
{
    SHORE_AUTO_FREE char *home = NULL;
    char shipped[PATH_MAX];

    *config = (struct config){.values = json_object(), .origins = json_object(), .workflow_path = json_array()};
    shore_status status = loader_home(&home);
    if (status == SHORE_OK)
        status = merge_files(config, home, store, named);
    if (status != SHORE_OK)
        return status == SHORE_NOT_FOUND ? SHORE_BAD_CONFIG : status;

    snprintf(shipped, sizeof shipped, "%s/workflows", home);
    config->plugin_path = loader_plugin_path(home, json_object_get(config->values, "plugin_path"));
    if (!config->plugin_path ||
        json_array_extend(config->workflow_path, json_object_get(config->values, "workflow_path")) != 0 ||
        json_array_append_new(config->workflow_path, json_string_nocheck(shipped)) != 0)
        return fail_memory();
    return SHORE_OK;
}

void config_clear(struct config *config)
{
    json_decref(config->values);
    json_decref(config->origins);
    free(config->shipped);
    json_decref(config->plugin_path);
    json_decref(config->workflow_path);
}

const char *config_origin(const struct config *config, const char *key, const char *member)
{
    return json_string_value(json_object_get(config->origins, join_key(key, member).text));
}

bool config_is_shipped(const struct config *config, const char *key, const char *member)
{
    return strcmp(config_origin(config, key, member), config->shipped) == 0;
}

shore_status config_blame(const struct config *config, shore_status status, const char *key, const char *member)
{
    const char *file = config_origin(config, key, member);

    return file ? fail(status, "%s: \"%s\": %s", file, join_key(key, member).text, error_message()) : status;
}
