/* Opens and closes a handle. */
#include "core/error.h"
#include "core/options.h"
#include "reply.h"
#include "session.h"

static void free_handle(shore_t *store)
{
    json_decref(store->defaults);
    address_clear(&store->address);
    free(store);
}

static shore_status open_handle(shore_t *store, const char *url, const char *options)
{
    struct session *session;

    shore_status status = options_parse(options, &store->defaults);
    if (status == SHORE_OK)
        status = options_check_defaults(store->defaults);
    if (status == SHORE_OK)
        status = address_read(&store->address, url, store->defaults);
    if (status == SHORE_OK)
        status = session_start(store, &session);
    if (status == SHORE_OK)
        address_anchor(&store->address);
    return status;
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

    const char *name = store->address.url ? store->address.url : url;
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
