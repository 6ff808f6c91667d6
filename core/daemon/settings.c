/* The key `daemon` of the configuration. */
#include "settings.h"

#include <libgen.h>
#include <limits.h>
#include <sys/param.h>
#include <sys/sysinfo.h>

#include <shore/builtin/catalog.h>

#include "../error.h"
#include "../json_file.h"
#include "../network/keys.h"

enum {
    DEFAULT_MEMORY_MIB = 512,
    LEAST_MEMORY_MIB = 64,
    LARGEST_SETTING = 1 << 24,
    LEAST_WORKERS = 4,
    WORKERS_PER_CORE = 2,
    CONNECTIONS_PER_MIB = 2 /* each can make libzmq hold a frame, and together they get half of the memory */
};

static bool accepts_amount(json_t *value)
{
    return json_accepts_count(value) && json_integer_value(value) <= LARGEST_SETTING;
}

static bool accepts_memory(json_t *value)
{
    return accepts_amount(value) && json_integer_value(value) >= LEAST_MEMORY_MIB;
}

static bool accepts_prefixes(json_t *list)
{
    size_t index;
    json_t *entry;

    json_array_foreach(list, index, entry) {
        if (!shore_is_prefix(json_string_value(entry)))
            return false;
    }
    return json_accepts_strings(list);
}

#define PREFIXES "a list of doid prefixes, such as [\"obs1\"] or [\"*\"], with no / at the start and * only at the end"

static const struct json_key daemon_keys[] = {
    {"key", json_accepts_string, "the path of a file that `shore keygen` made"},
    {"clients", json_accepts_object, "an object with an entry for each client"},
    {"memory", accepts_memory, "a whole number of MiB, at least 64 and at most 16777216"},
    {"workers", accepts_amount, "a whole number above 0"},
    {"connections", accepts_amount, "a whole number above 0"},
    {NULL},
};

static const struct json_key client_keys[] = {
    {"key", json_accepts_string, "a public key, or the path of its file"},
    {"read", accepts_prefixes, PREFIXES},
    {"write", accepts_prefixes, PREFIXES},
    {"admin", json_accepts_boolean, "true or false"},
    {NULL},
};

typedef struct {
    char text[PATH_MAX];
} path;

/* A relative path starts at the file that holds it. */
static path resolve(const char *file, json_t *value)
{
    const char *given = json_string_value(value);
    path directory;
    path resolved;

    snprintf(directory.text, sizeof directory.text, "%s", file);
    if (*given == '/')
        snprintf(resolved.text, sizeof resolved.text, "%s", given);
    else
        snprintf(resolved.text, sizeof resolved.text, "%s/%s", dirname(directory.text), given);
    return resolved;
}

static shore_status add_client(json_t *clients, const char *file, const char *name, json_t *entry)
{
    json_t *given = json_object_get(entry, "key");
    char prefix[NAME_MAX];
    shore_key key;

    snprintf(prefix, sizeof prefix, "daemon.clients.%s.", name);
    if (!given)
        return fail(SHORE_BAD_CONFIG, "%s: \"daemon.clients.%s\" must be an object with a \"key\"", file, name);
    shore_status status = json_file_check(file, prefix, entry, client_keys);
    if (status != SHORE_OK)
        return status;

    if (!key_parse(json_string_value(given), &key) && key_read_public(resolve(file, given).text, &key) != SHORE_OK)
        return fail(SHORE_BAD_CONFIG, "%s: \"%skey\": %s", file, prefix, error_message());
    if (json_object_get(clients, key.text))
        return fail(SHORE_BAD_CONFIG, "%s: \"%skey\" is another client's too", file, prefix);

    bool admin = json_is_true(json_object_get(entry, "admin"));
    json_t *client = json_pack("{s:s, s:O*, s:O*, s:b, s:b}", "name", name, "read", json_object_get(entry, "read"),
                               "write", json_object_get(entry, "write"), "admin", admin, "control", admin);
    return json_object_set_new(clients, key.text, client) == 0 ? SHORE_OK : fail_memory();
}

/* Each key may come from another file. */
static shore_status check_keys(const struct config *config, json_t *values)
{
    const char *key;
    json_t *value;

    json_object_foreach(values, key, value) {
        json_auto_t *alone = json_pack("{s:O}", key, value);
        shore_status status = alone
                                  ? json_file_check(config_origin(config, "daemon", key), "daemon.", alone, daemon_keys)
                                  : fail_memory();
        if (status != SHORE_OK)
            return status;
    }
    return SHORE_OK;
}

static unsigned amount(json_t *values, const char *key, unsigned otherwise)
{
    json_t *value = json_object_get(values, key);

    return value ? (unsigned)json_integer_value(value) : otherwise;
}

shore_status settings_read(struct settings *settings, const struct config *config)
{
    json_t *values = json_object_get(config->values, "daemon");
    json_t *key_file = json_object_get(values, "key");
    const char *name;
    json_t *entry;

    *settings = (struct settings){.has_keys = key_file, .clients = json_object()};
    shore_status status = check_keys(config, values);
    if (status != SHORE_OK)
        return status;

    unsigned mebibytes = amount(values, "memory", DEFAULT_MEMORY_MIB);
    settings->memory = SHORE_MIB(mebibytes);
    settings->workers = amount(values, "workers", MAX(LEAST_WORKERS, WORKERS_PER_CORE * (unsigned)get_nprocs()));
    settings->connections = amount(values, "connections", CONNECTIONS_PER_MIB * mebibytes);

    if (key_file)
        memcpy(settings->key_file, resolve(config_origin(config, "daemon", "key"), key_file).text, PATH_MAX);
    if (key_file && key_read_pair(settings->key_file, &settings->keys) != SHORE_OK)
        return config_blame(config, SHORE_BAD_CONFIG, "daemon", "key");
    json_object_foreach(json_object_get(values, "clients"), name, entry) {
        status = add_client(settings->clients, config_origin(config, "daemon", "clients"), name, entry);
        if (status != SHORE_OK)
            return status;
    }
    return SHORE_OK;
}
