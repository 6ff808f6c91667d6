/* Where a handle's store is, and how to get in. */
#include "address.h"

#include <limits.h>
#include <stdio.h>
#include <sys/un.h>
#include <unistd.h>

#include "core/error.h"

#define IPC "ipc://"

static const char *variable(const char *name)
{
    const char *value = secure_getenv(name);

    return value && *value ? value : NULL;
}

static shore_status read_url(struct address *address, const char *url)
{
    const char *format = "%s";

    if (!url)
        url = variable("SHORE_URL");
    if (!url && (url = variable("XDG_DATA_HOME")))
        format = "%s/shore";
    if (!url && (url = variable("HOME")))
        format = "%s/.local/share/shore";
    if (!url || !*url)
        return fail(SHORE_INVALID, "no store is named; give a directory, or set SHORE_URL");

    address->remote = strncmp(url + strspn(url, "abcdefghijklmnopqrstuvwxyz0123456789"), "://", 3) == 0;
    if (asprintf(&address->url, format, url) < 0) {
        address->url = NULL;
        return fail_memory();
    }
    return SHORE_OK;
}

/* A connection is made again later, perhaps from another working directory. A socket's path may only fit as it is. */
static shore_status anchor_socket(struct address *address)
{
    char directory[PATH_MAX];
    char *anchored;

    if (strncmp(address->url, IPC, strlen(IPC)) != 0)
        return SHORE_OK;
    const char *path = address->url + strlen(IPC);
    if (!*path || *path == '/' || !getcwd(directory, sizeof directory) ||
        strlen(directory) + 1 + strlen(path) >= sizeof((struct sockaddr_un *)NULL)->sun_path)
        return SHORE_OK;

    if (asprintf(&anchored, IPC "%s/%s", directory, path) < 0)
        return fail_memory();
    free(address->url);
    address->url = anchored;
    return SHORE_OK;
}

static shore_status take_setting(json_t *options, const char *key, const char *variable_name, const char **setting)
{
    json_t *given = json_object_get(options, key);
    const char *text = given ? json_string_value(given) : variable(variable_name);

    if (given && (!text || !*text))
        return fail(SHORE_INVALID, "the option \"%s\" must be the path of a file", key);
    *setting = text ? strdup(text) : NULL;
    json_object_del(options, key);
    return *setting || !text ? SHORE_OK : fail_memory();
}

shore_status address_read(struct address *address, const char *url, json_t *options)
{
    struct link_settings *settings = &address->settings;

    shore_status status = read_url(address, url);
    if (status == SHORE_OK)
        status = anchor_socket(address);
    if (status == SHORE_OK)
        status = take_setting(options, "config", "SHORE_CONFIG", &settings->config);
    if (status == SHORE_OK)
        status = take_setting(options, "key", "SHORE_KEY", &settings->key);
    return status == SHORE_OK ? take_setting(options, "server_key", "SHORE_SERVER_KEY", &settings->server_key) : status;
}

/* What names no file, such as a key's own digits, stays. */
static void anchor(const char **path)
{
    char *absolute = *path ? realpath(*path, NULL) : NULL;

    if (absolute) {
        free((char *)*path);
        *path = absolute;
    }
}

void address_anchor(struct address *address)
{
    if (!address->remote)
        anchor((const char **)&address->url);
    anchor(&address->settings.config);
    anchor(&address->settings.key);
    anchor(&address->settings.server_key);
}

void address_clear(struct address *address)
{
    free(address->url);
    free((char *)address->settings.config);
    free((char *)address->settings.key);
    free((char *)address->settings.server_key);
}
