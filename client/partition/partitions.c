/* Finds out which objects are partitioned, and spreads the tasks about them over their fragments. An owner refuses a
 * task that does not name the object's map, and sends that. */
#include "partitions.h"

#include "../remote/routing.h"
#include "core/clock.h"
#include "core/options.h"
#include "spread.h"

enum {
    MOST_MAPS = 1024,
    MOST_ATTEMPTS = 8
};

static shore_status refuse(struct spread *spread)
{
    shore_status status = spread_confirm(spread, OWNER);

    return status == SHORE_OK ? fail(SHORE_UNSUPPORTED, "this cannot be done with a partitioned object") : status;
}

/* NULL if the owner does all of the task. */
static spread_function *function_for(const struct job *job)
{
    static const struct {
        const char *operation;
        spread_function *function;
    } functions[] = {
        {"put", spread_put},       {"get", spread_get},       {"query", spread_query},       {"delete", spread_delete},
        {"copy", spread_transfer}, {"move", spread_transfer}, {"snapshot", spread_snapshot}, {"remove_rows", refuse},
        {"publish", refuse},       {"unpublish", refuse},     {"explain", refuse},
    };
    json_t *task = job->dictionary;
    bool of_column = json_object_get(task, "column");
    bool of_snapshot = json_object_get(task, "as_of");
    spread_function *function = NULL;

    for (size_t i = 0; !function && i < SHORE_COUNT(functions); i++)
        function = options_say(task, "operation", functions[i].operation) ? functions[i].function : NULL;

    if (json_is_true(json_object_get(task, "draft")) && !of_snapshot && function != spread_snapshot)
        return NULL;
    if (function == spread_transfer)
        return of_column && !of_snapshot && json_equal(json_object_get(task, "doid"), json_object_get(task, "to_doid"))
                   ? function
                   : NULL;
    return (function == spread_put && !job->cells) || (function == spread_delete && !of_column) ? NULL : function;
}

static json_t *recall_map(struct remote *remote, const char *doid)
{
    SHORE_LOCKED(&remote->mutex);

    return doid ? json_incref(json_object_get(remote->maps, doid)) : NULL;
}

static void keep_map(struct remote *remote, const char *doid, json_t *map)
{
    SHORE_LOCKED(&remote->mutex);

    if (json_object_size(remote->maps) >= MOST_MAPS)
        json_object_clear(remote->maps);
    if (json_is_object(map))
        json_object_set_nocheck(remote->maps, doid, map);
    else
        json_object_del(remote->maps, doid);
}

static shore_status run_spread(struct remote *remote, struct job *job, json_t *map, spread_function *function)
{
    struct spread spread = {remote,
                            job,
                            map,
                            json_string_value(json_object_get(job->dictionary, "column")),
                            (uint32_t)count_of(map, "fragments"),
                            count_of(map, "rows"),
                            json_string_value(json_object_get(map, "key")),
                            json_object_get(map, "level") ? (int)count_of(map, "level") : -1};
    double wait = 0;

    if (spread.fragments == 0 || !json_is_string(json_object_get(map, "id")) || (spread.chunk_rows == 0 && !spread.key))
        return fail(SHORE_TOO_NEW, "the object is partitioned in a way that this SHORE does not know");
    if (function == spread_put && options_say(job->dictionary, "column", SHORE_PLACES))
        return fail(SHORE_INVALID, "the column \"" SHORE_PLACES "\" is SHORE's own");

    shore_status status = options_seconds(job->dictionary, "wait", &wait);
    spread.wait_until = wait > 0 ? clock_now() + wait : 0;

    /* A put takes its rows at the owner before it writes them. */
    if (status == SHORE_OK)
        status = shore_await_turn(job->turn);
    return status == SHORE_OK ? function(&spread) : status;
}

/* Replaces {"like": DOID} with the way in which that object is partitioned, and with the daemons that its fragments are
 * at. */
static shore_status resolve_likeness(struct link *link, json_t *task)
{
    json_t *option = json_object_get(task, "partition");
    json_t *like = json_object_get(option, "like");

    if (!like || json_object_size(option) > 1)
        return SHORE_OK;

    json_auto_t *query =
        json_pack("{s:s, s:O, s:O*}", "operation", "query", "doid", like, "timeout", json_object_get(task, "timeout"));
    struct job job = {.dictionary = query};
    shore_status status = query ? partitions_run(link, &job) : fail_memory();
    json_auto_t *reply = job.reply;
    json_t *model = json_object_get(reply, "partition");
    if (status != SHORE_OK || !model)
        return fail(status == SHORE_OK ? SHORE_INVALID : status, "\"partition.like\": %s",
                    status == SHORE_OK ? "that object is not partitioned" : error_message());

    json_t *resolved = json_pack("{s:O*, s:O*, s:O*, s:O}", "rows", json_object_get(model, "rows"), "key",
                                 json_object_get(model, "key"), "level", json_object_get(model, "level"), "nodes",
                                 json_object_get(model, "locations"));
    return json_object_set_new(task, "partition", resolved) == 0 ? SHORE_OK : fail_memory();
}

shore_status partitions_run(struct link *link, struct job *job)
{
    struct remote *remote = (struct remote *)link;
    const char *doid = json_string_value(json_object_get(job->dictionary, "doid"));
    bool local = json_is_true(json_object_get(job->dictionary, "local"));
    json_auto_t *map = local ? NULL : recall_map(remote, doid);

    shore_status status = resolve_likeness(link, job->dictionary);
    for (int attempt = 0; status == SHORE_OK && attempt < MOST_ATTEMPTS; attempt++) {
        spread_function *function = json_is_object(map) ? function_for(job) : NULL;

        status = function ? run_spread(remote, job, map, function) : routing_run(remote, job);
        json_t *news = json_object_get(job->reply, "partition");
        if (status != SHORE_ELSEWHERE || !news || !doid || local)
            return status;

        json_decref(map);
        map = json_incref(news);
        keep_map(remote, doid, map);
        job_reset(job);
        status = SHORE_OK;
    }
    return status == SHORE_OK ? fail(SHORE_CHANGED, "the object keeps being replaced") : status;
}
