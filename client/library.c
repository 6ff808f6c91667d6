/* Calls libshore with JSON values for options and reports, and makes its errors the caller's. */
#include "library.h"

#include <errno.h>
#include <unistd.h>

#include <shore/builtin/json.h>

#include "join.h"

shore_status library_checked(shore_status status)
{
    return status == SHORE_OK ? SHORE_OK : fail(status, "%s", shore_error());
}

json_t *library_reply(void)
{
    return json_loads(shore_reply(), JSON_ALLOW_NUL, NULL);
}

/* Takes over `options`. The caller frees *text. */
static shore_status dump(json_t *options, char **text)
{
    json_auto_t *owned = options;

    *text = shore_json_text(owned, JSON_COMPACT);
    return *text ? SHORE_OK : fail(SHORE_INVALID, "a name or an option is not UTF-8, or memory ran out");
}

static shore_status load(shore_status status, char *text, json_t **report)
{
    if (status == SHORE_OK && report) {
        *report = json_loads(text, JSON_ALLOW_NUL, NULL);
        status = *report ? SHORE_OK : fail_memory();
    }
    shore_free(text);
    return status;
}

shore_status library_require_store(const char *url, const char *advice)
{
    if (!url || !*url || strstr(url, "://"))
        return SHORE_OK;

    SHORE_AUTO_FREE char *marker = join(url, "/", "store.json");
    if (marker && access(marker, F_OK) != 0 && (errno == ENOENT || errno == ENOTDIR))
        return fail(SHORE_NOT_FOUND, "there is no store at %s; %s", url, advice);
    return SHORE_OK;
}

shore_status library_connect(shore_t **store, const char *url, json_t *options)
{
    SHORE_AUTO_FREE char *text = NULL;

    shore_status status = dump(options, &text);
    return status == SHORE_OK ? library_checked(shore_open(store, url, text)) : status;
}

shore_status library_put(shore_t *store, const shore_ref *at, const shore_cells *cells, uint64_t *first_row,
                         json_t *options)
{
    SHORE_AUTO_FREE char *text = NULL;

    shore_status status = dump(options, &text);
    return status == SHORE_OK ? library_checked(shore_put(store, at, cells, first_row, text)) : status;
}

shore_status library_get(shore_t *store, const shore_ref *at, shore_cells *cells, json_t *options)
{
    SHORE_AUTO_FREE char *text = NULL;

    shore_status status = dump(options, &text);
    return status == SHORE_OK ? library_checked(shore_get(store, at, cells, text)) : status;
}

shore_status library_query_rows(shore_t *store, const shore_ref *at, json_t **report, json_t *options)
{
    SHORE_AUTO_FREE char *text = NULL;
    char *reply = NULL;

    shore_status status = dump(options, &text);
    if (status == SHORE_OK)
        status = library_checked(shore_query(store, at, &reply, text));
    return load(status, reply, report);
}

shore_status library_query(shore_t *store, const char *doid, const char *column, json_t **report, json_t *options)
{
    return library_query_rows(store, &(shore_ref){doid, column, 0, SHORE_ALL_ROWS}, report, options);
}

shore_status library_delete(shore_t *store, const char *doid, const char *column, json_t *options)
{
    SHORE_AUTO_FREE char *text = NULL;

    shore_status status = dump(options, &text);
    return status == SHORE_OK ? library_checked(shore_delete(store, &(shore_ref){doid, column}, text)) : status;
}

shore_status library_manage_at(shore_t *store, const char *operation, const shore_ref *at, json_t **report,
                               json_t *options)
{
    SHORE_AUTO_FREE char *text = NULL;
    char *reply = NULL;

    shore_status status = dump(options, &text);
    if (status == SHORE_OK)
        status = library_checked(shore_manage(store, operation, at, &reply, text));
    return load(status, reply, report);
}

shore_status library_manage(shore_t *store, const char *operation, const char *doid, json_t **report, json_t *options)
{
    return library_manage_at(store, operation, doid ? &(shore_ref){doid} : NULL, report, options);
}

shore_status library_transfer(library_transfer_function *call, shore_t *store, const shore_ref *from,
                              const shore_ref *to, json_t *options)
{
    SHORE_AUTO_FREE char *text = NULL;

    shore_status status = dump(options, &text);
    return status == SHORE_OK ? library_checked(call(store, from, to, text)) : status;
}
