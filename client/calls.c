/* The calls of shore.h that run tasks. A handle's calls take effect in order, so each first waits for the buffered puts
 * that it could see or disturb. */
#include "batcher.h"
#include "core/error.h"
#include "core/options.h"
#include "crossing/crossing.h"
#include "crossing/peer.h"
#include "readahead.h"
#include "recipes.h"
#include "reply.h"
#include "request.h"
#include "session.h"

/* The caller releases job->reply. */
static shore_status run(const struct session *session, struct job *job)
{
    shore_status status = link_run(session->link, job);

    reply_keep(job);
    return status;
}

static shore_status check_arguments(const shore_ref *at, const shore_cells *cells)
{
    if (!at)
        return fail(SHORE_INVALID, "the shore_ref is NULL");
    if (cells && (cells->reserved[0] | cells->reserved[1] | cells->reserved[2] | cells->reserved[3]))
        return fail(SHORE_INVALID, "the field `reserved` of the cells must be zero");
    return SHORE_OK;
}

/* The first buffered put to a column comes this way too, so that whatever is wrong with it is reported at once. */
static shore_status put_as_task(struct session *session, const shore_ref *at, const shore_cells *cells,
                                uint64_t *first_row, const char *options)
{
    json_auto_t *dictionary = NULL;
    shore_cells given = cells ? *cells : (shore_cells){0};

    shore_status status = request_new(session->link, "put", at, NULL, options, &dictionary);
    if (status == SHORE_OK && cells)
        status = request_describe_cells(dictionary, cells);
    if (status == SHORE_OK)
        status = batcher_await_put(session->batcher, at);
    if (status != SHORE_OK)
        return status;

    struct job job = {.dictionary = dictionary, .cells = cells ? &given : NULL};
    status = run(session, &job);
    json_auto_t *reply = job.reply;
    if (status != SHORE_OK)
        return status;

    *first_row = (uint64_t)json_integer_value(json_object_get(reply, "row"));
    if (!cells || !options_say(dictionary, "ack", "buffered"))
        return SHORE_OK;
    if (!json_object_get(dictionary, "request_id"))
        batcher_admit(session->batcher, at, cells, options, dictionary);
    *first_row = at->row;
    return SHORE_OK;
}

SHORE_EXPORT shore_status shore_put(shore_t *store, const shore_ref *at, const shore_cells *cells, uint64_t *first_row,
                                    const char *options)
{
    struct session *session;
    bool taken = false;
    uint64_t row = 0;

    shore_status status = session_of(store, &session);
    if (status == SHORE_OK)
        status = check_arguments(at, cells);
    if (status == SHORE_OK && cells && at->doid && at->column)
        status = batcher_offer(session->batcher, at, cells, options, &taken);

    if (taken) {
        reply_buffered();
        row = at->row;
    } else {
        reply_clear();
        if (status == SHORE_OK)
            status = put_as_task(session, at, cells, &row, options);
        if (status != SHORE_OK)
            return request_blame(status, "put", at, NULL);
    }
    if (first_row)
        *first_row = row;
    return SHORE_OK;
}

static shore_status get_as_task(struct session *session, const shore_ref *at, shore_cells *cells, const char *options)
{
    json_auto_t *dictionary = NULL;

    shore_status status = request_new(session->link, "get", at, NULL, options, &dictionary);
    if (status == SHORE_OK && json_object_get(dictionary, "where"))
        status = batcher_await_all(session->batcher);
    if (status != SHORE_OK)
        return status;

    struct job job = {.dictionary = dictionary, .cells = cells};
    status = run(session, &job);
    if (status == SHORE_OK && !link_has_processed(&job))
        readahead_observe(session->readahead, at, options, &job);
    json_decref(job.reply);
    return status;
}

SHORE_EXPORT shore_status shore_get(shore_t *store, const shore_ref *at, shore_cells *cells, const char *options)
{
    struct session *session;

    shore_status status = session_of(store, &session);
    if (status == SHORE_OK)
        status = cells ? check_arguments(at, cells) : fail(SHORE_INVALID, "the shore_cells is NULL");
    if (status == SHORE_OK && cells && at->doid && at->column) {
        cells->offsets = NULL;
        status = batcher_await_get(session->batcher, at);
        if (status == SHORE_OK && readahead_serve(session->readahead, at, cells, options)) {
            reply_buffered();
            return SHORE_OK;
        }
    }

    reply_clear();
    if (status == SHORE_OK)
        status = get_as_task(session, at, cells, options);
    return request_blame(status, "get", at, NULL);
}

/* What these make would pass for complete, or have other row numbers, so like a put of the whole store they fail while
 * lost rows are unreported.
 */
static shore_status await_buffered(struct batcher *batcher, const char *operation)
{
    static const char *const strict[] = {"copy", "move", "snapshot", "publish", "remove_rows"};

    for (size_t i = 0; i < SHORE_COUNT(strict); i++) {
        if (strcmp(operation, strict[i]) == 0)
            return batcher_await_put(batcher, &(shore_ref){0});
    }
    return batcher_await_all(batcher);
}

static shore_status run_without_cells(shore_t *store, const char *operation, const shore_ref *at, const shore_ref *to,
                                      char **json, const char *options)
{
    json_auto_t *dictionary = NULL;
    struct session *session;

    shore_status status = session_of(store, &session);
    if (status == SHORE_OK)
        status = request_new(session->link, operation, at, to, options, &dictionary);
    if (status == SHORE_OK)
        status = await_buffered(session->batcher, operation);
    if (status != SHORE_OK)
        return status;

    struct job job = {.dictionary = dictionary};
    status = run(session, &job);
    json_auto_t *reply = job.reply;
    if (status == SHORE_ELSEWHERE && json_object_get(reply, "carry"))
        return crossing_run_within(store, at, to, dictionary, options_say(reply, "carry", "into"));
    if (status == SHORE_OK && strcmp(operation, "flush") == 0 && options_say(dictionary, "ack", "durable") &&
        atomic_exchange(&session->link->wrote_volatile, false))
        return fail(SHORE_UNSUPPORTED,
                    "what the handle put in a volatile backend cannot be made durable; the rest has been");
    if (status != SHORE_OK || !json)
        return status;
    *json = shore_json_text(reply, 0);
    return *json ? SHORE_OK : fail_memory();
}

static shore_status call(shore_t *store, const char *operation, const shore_ref *at, const shore_ref *to, char **json,
                         const char *options)
{
    reply_clear();
    if (json)
        *json = NULL;
    return request_blame(run_without_cells(store, operation, at, to, json, options), operation, at, to);
}

SHORE_EXPORT shore_status shore_query(shore_t *store, const shore_ref *at, char **json, const char *options)
{
    return call(store, "query", at, NULL, json, options);
}

SHORE_EXPORT shore_status shore_delete(shore_t *store, const shore_ref *at, const char *options)
{
    return call(store, "delete", at, NULL, NULL, options);
}

static shore_status transfer(shore_t *store, const char *operation, const shore_ref *from, const shore_ref *to,
                             const char *options)
{
    json_auto_t *parsed = NULL;
    struct session *session;

    if (options_parse(options, &parsed) != SHORE_OK || !json_object_get(parsed, "to_url"))
        return call(store, operation, from, to, NULL, options);

    shore_status status = session_of(store, &session);
    if (status == SHORE_OK)
        status = peer_resolve_target(store, parsed);
    if (status == SHORE_OK && json_object_get(parsed, "to_node")) {
        SHORE_AUTO_FREE char *text = shore_json_text(parsed, JSON_COMPACT);
        return text ? call(store, operation, from, to, NULL, text) : fail_memory();
    }
    if (status == SHORE_OK)
        status = await_buffered(session->batcher, operation);
    reply_clear();
    if (status == SHORE_OK)
        status = crossing_run(store, strcmp(operation, "move") == 0, from, to, parsed);
    return request_blame(status, operation, from, to);
}

SHORE_EXPORT shore_status shore_copy(shore_t *store, const shore_ref *from, const shore_ref *to, const char *options)
{
    return transfer(store, "copy", from, to, options);
}

SHORE_EXPORT shore_status shore_move(shore_t *store, const shore_ref *from, const shore_ref *to, const char *options)
{
    return transfer(store, "move", from, to, options);
}

/* What did reach the store is made durable even if other rows were lost. */
SHORE_EXPORT shore_status shore_flush(shore_t *store, const char *options)
{
    struct session *session;

    shore_status status = call(store, "flush", NULL, NULL, NULL, options);
    if (status == SHORE_INVALID || session_of(store, &session) != SHORE_OK)
        return status;

    shore_status losses = request_blame(batcher_report(session->batcher), "flush", NULL, NULL);
    return losses != SHORE_OK ? losses : status;
}

/* They are files at the client, so this needs no store. */
static shore_status report_recipes(char **json, const char *options)
{
    json_auto_t *parsed = NULL;
    json_auto_t *report = NULL;

    shore_status status = options_parse(options, &parsed);
    if (status == SHORE_OK)
        status = recipes_report(parsed, &report);
    if (status != SHORE_OK || !json)
        return status;
    *json = shore_json_text(report, 0);
    return *json ? SHORE_OK : fail_memory();
}

SHORE_EXPORT shore_status shore_manage(shore_t *store, const char *operation, const shore_ref *at, char **json,
                                       const char *options)
{
    static const char *const not_managed[] = {"put",  "get",   "query",    "delete", "copy",
                                              "move", "flush", "maintain", "recover"};
    bool allowed = operation != NULL;

    for (size_t i = 0; allowed && i < SHORE_COUNT(not_managed); i++)
        allowed = strcmp(operation, not_managed[i]) != 0;
    if (allowed && strcmp(operation, "recipes") != 0)
        return call(store, operation, at, NULL, json, options);

    reply_clear();
    if (json)
        *json = NULL;
    if (allowed)
        return report_recipes(json, options);
    return fail(SHORE_INVALID, "manage: \"%s\" is not an operation that looks after the store",
                operation ? operation : "");
}

SHORE_EXPORT void shore_free(void *pointer)
{
    free(pointer);
}
