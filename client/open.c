/* Opens and closes a handle. */
#include <stdio.h>

#include "core/error.h"
#include "core/options.h"
#include "reply.h"
#include "session.h"

static const char *variable(const char *name)
{
    const char *value = secure_getenv(name);

    return value && *value ? value : NULL;
}

static shore_status find_directory(const char *url, char **directory)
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
    if (strncmp(url + strspn(url, "abcdefghijklmnopqrstuvwxyz0123456789"), "://", 3) == 0)
        return fail(SHORE_UNSUPPORTED, "this SHORE opens only a directory, by its path");
    if (asprintf(directory, format, url) < 0) {
        *directory = NULL;
        return fail_memory();
    }
    return SHORE_OK;
}

static void free_handle(shore_t *store)
{
    json_decref(store->defaults);
    free(store->directory);
    free(store);
}

/* A forked child opens the store again, perhaps from another working directory. */
static shore_status anchor_paths(shore_t *store, const struct session *session)
{
    json_t *config = json_object_get(store->defaults, "config");
    SHORE_AUTO_FREE char *config_file = config ? realpath(json_string_value(config), NULL) : NULL;

    free(store->directory);
    store->directory = strdup(engine_directory(session->engine));
    if (!store->directory || (config_file && json_string_set_nocheck(config, config_file) != 0))
        return fail_memory();
    return SHORE_OK;
}

static shore_status open_handle(shore_t *store, const char *url, const char *options)
{
    struct session *session;

    shore_status status = find_directory(url, &store->directory);
    if (status == SHORE_OK)
        status = options_parse(options, &store->defaults);
    if (status == SHORE_OK)
        status = session_start(store, &session);
    return status == SHORE_OK ? anchor_paths(store, session) : status;
}

SHORE_EXPORT shore_status shore_open(shore_t **out, const char *url, const char *options)
{
    reply_clear();
    if (!out)
        return fail(SHORE_INVALID, "open: there is nowhere to put the handle");
    *out = NULL;

    shore_t *store = calloc(1, sizeof *store);
    if (!store)
        return fail_memory();
    shore_status status = open_handle(store, url, options);
    if (status == SHORE_OK) {
        *out = store;
        return SHORE_OK;
    }

    const char *name = store->directory ? store->directory : url;
    fail(status, "open%s%s: %s", name ? " " : "", name ? name : "", error_message());
    session_end(store);
    free_handle(store);
    return status;
}

SHORE_EXPORT shore_status shore_close(shore_t *store)
{
    reply_clear();
    if (!store)
        return SHORE_OK;

    shore_status status = session_end(store);
    free_handle(store);
    return status == SHORE_OK ? SHORE_OK : fail(status, "close: %s", error_message());
}
