/* Copies and moves cells to a peer, as a client of both daemons. */
#include "carriage.h"

#include "canvass.h"
#include "handles.h"
#include "local.h"
#include "transit.h"

/* Closes the handle, and takes over libshore's error. */
static shore_status conclude(struct cluster *cluster, shore_t *handle, const char *peer, shore_status status)
{
    if (status == SHORE_TIMEOUT)
        status = SHORE_UNREACHABLE;
    else if (status == SHORE_ELSEWHERE)
        status = SHORE_CHANGED;
    if (status != SHORE_OK)
        cluster->host->fail(status, "on the way to %s: %s", canvass_name(cluster, peer).text, shore_error());
    shore_close(handle);
    cluster->node->idle(false);
    return status;
}

shore_status carriage_run(struct cluster *cluster, bool moving, const shore_ref *from, const char *peer,
                          const shore_ref *to, json_t *options, double timeout, json_t *reply)
{
    json_auto_t *owned = options;
    shore_t *own = NULL;

    shore_status status =
        add_keys(cluster, owned, json_pack("{s:s, s:b}", "to_url", canvass_name(cluster, peer).text, "local", true));
    SHORE_AUTO_FREE char *text = shore_json_text(owned, JSON_COMPACT);
    if (status != SHORE_OK || !text)
        return fail_memory(cluster);

    cluster->node->idle(true);
    status = handle_open(cluster, cluster->node->clients.url, true, timeout, &own);
    if (status == SHORE_OK)
        status = (moving ? shore_move : shore_copy)(own, from, to, text);

    json_auto_t *answer = status == SHORE_OK ? json_loads(shore_reply(), JSON_ALLOW_NUL, NULL) : NULL;
    json_t *row = reply ? json_object_get(answer, "row") : NULL;
    if ((status == SHORE_OK && !answer) || (row && json_object_set(reply, "row", row) != 0))
        status = shore_fail(SHORE_NO_MEMORY, "out of memory");
    return conclude(cluster, own, peer, status);
}

shore_status carriage_digest(struct cluster *cluster, const char *peer, const char *doid, double timeout,
                             json_t **digest)
{
    SHORE_AUTO_FREE char *text = NULL;
    shore_t *handle = NULL;

    cluster->node->idle(true);
    shore_status status = handle_open(cluster, canvass_name(cluster, peer).text, true, timeout, &handle);
    if (status == SHORE_OK)
        status = shore_query(handle, &(shore_ref){doid}, &text, "{\"digest\": true, \"omit\": \"columns\"}");

    json_auto_t *report = text ? json_loads(text, JSON_ALLOW_NUL, NULL) : NULL;
    *digest = json_incref(json_object_get(report, "digest"));
    return conclude(cluster, handle, peer, status);
}

static shore_ref read_ref(json_t *task, const char *doid, const char *column, const char *row)
{
    json_t *first = json_object_get(task, row);
    json_t *rows = json_object_get(task, "rows");

    return (shore_ref){text_of(task, doid), text_of(task, column),
                       first ? (uint64_t)json_integer_value(first) : SHORE_APPEND,
                       rows ? (uint64_t)json_integer_value(rows) : SHORE_ALL_ROWS};
}

/* A second attempt at a move carries the source anew, so it must not pass for a repeat of the first. */
static json_t *read_options(json_t *task, bool moving)
{
    static const char *const spent[] = {"operation", "doid",     "column", "row",   "rows",    "to_doid",  "to_column",
                                        "to_row",    "workflow", "draft",  "route", "to_node", "profiling"};
    json_t *options = shore_json_copy(task);

    for (size_t i = 0; i < SHORE_COUNT(spent); i++)
        json_object_del(options, spent[i]);
    if (moving) {
        json_object_del(options, "request_id");
        json_object_del(options, "request_serial");
    }
    return options;
}

/* No other handle sees a draft, so it gets an inner name first. */
static shore_status carry_draft(struct cluster *cluster, shore_task *task, shore_ref from, const char *peer,
                                const shore_ref *to, double timeout)
{
    AUTO_TRANSIT transit = {0};
    json_t *dictionary = task->dictionary;

    shore_status status = transit_begin(cluster, NULL, &transit);
    if (status == SHORE_OK)
        status = cluster->node->run(cluster->node,
                                    json_pack("{s:s, s:s, s:s, s:b, s:O*}", "operation", "copy", "doid", from.doid,
                                              "to_doid", transit.doid, "draft", true, "as_of",
                                              json_object_get(dictionary, "as_of")),
                                    task->session, NULL);
    if (status != SHORE_OK)
        return status;

    json_t *options = read_options(dictionary, false);
    json_object_del(options, "as_of");
    from.doid = transit.doid;
    return carriage_run(cluster, false, &from, peer, to, options, timeout, task->reply);
}

shore_status carriage_do_task(struct cluster *cluster, shore_task *task, const char *peer, double timeout)
{
    bool moving = same_text(shore_text(task, "operation"), "move");
    shore_ref from = read_ref(task->dictionary, "doid", "column", "row");
    shore_ref to = read_ref(task->dictionary, "to_doid", "to_column", "to_row");

    task->concluded = true;
    if (!shore_flag(task, "draft"))
        return carriage_run(cluster, moving, &from, peer, &to, read_options(task->dictionary, moving), timeout,
                            task->reply);

    shore_status status = carry_draft(cluster, task, from, peer, &to, timeout);
    if (status != SHORE_OK || !moving)
        return status;

    json_t *deletion = json_pack("{s:s, s:s, s:b}", "operation", "delete", "doid", from.doid, "draft", true);
    return cluster->node->run(cluster->node, shore_json_with(deletion, "column", from.column), task->session, NULL);
}
