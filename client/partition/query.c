/* A query of a partitioned object, or of a column of one: the owner's answer, with what the fragments store. */
#include <sys/param.h>

#include "core/pool.h"
#include "coverage.h"
#include "totals.h"

struct survey {
    const struct spread *spread;
    json_t **reports; /* of each fragment */
};

static shore_status ask_fragment(void *context, size_t fragment)
{
    const struct survey *survey = context;
    struct job job = {0};

    shore_status status =
        spread_send(survey->spread, (uint32_t)fragment, SPREAD_TASK(survey->spread, "query", NULL), &job);
    survey->reports[fragment] = job.reply;
    return status;
}

static int add_fragment(const struct spread *spread, json_t *report, json_t *locations)
{
    json_t *reply = spread->job->reply;
    json_t *parts = json_object_get(report, "columns");
    const char *name;
    json_t *part;

    int failed = json_array_append(locations, json_object_get(report, "location"));
    if (spread->column)
        return failed | totals_add_storage(reply, json_object_get(parts, spread->column));
    json_object_foreach(parts, name, part)
        failed |= totals_add_storage(json_object_get(json_object_get(reply, "columns"), name), part);
    return failed;
}

static shore_status add_fragments(const struct spread *spread, json_t *partition)
{
    SHORE_AUTO_FREE json_t **reports = calloc(spread->fragments, sizeof(json_t *));
    json_t *locations = json_array();

    if (json_object_set_new(partition, "locations", locations) != 0 || !reports)
        return fail_memory();
    shore_status status =
        pool_run(spread->remote->fragment_pool, spread->fragments, ask_fragment, &(struct survey){spread, reports});
    for (uint32_t fragment = 0; fragment < spread->fragments; fragment++) {
        if (status == SHORE_OK && add_fragment(spread, reports[fragment], locations) != 0)
            status = fail_memory();
        json_decref(reports[fragment]);
    }
    return status;
}

static bool asks_for(const struct spread *spread, const char *key)
{
    return json_is_true(spread_option(spread, key));
}

/* The owner has no cells, so its answer is that for no rows. */
static shore_status add_selection(const struct spread *spread, shore_run run)
{
    json_t *reply = spread->job->reply;
    json_t *query = asks_for(spread, "statistics")
                        ? SPREAD_TASK(spread, "query", "where", "ranges", "statistics", "column")
                        : SPREAD_TASK(spread, "query", "where", "ranges");
    bool listing = spread_option(spread, "where") && json_object_get(reply, "ranges");

    query = spread_extend(query, json_pack("{s:o*}", "for_fragments", spread_take(spread, "for_fragments")));
    return coverage_ask(spread, run, query, listing ? "ranges" : NULL, reply);
}

static shore_status add_rows(const struct spread *spread)
{
    json_t *reply = spread->job->reply;
    uint64_t length = count_of(reply, "rows");
    shore_run run = spread_run(spread);

    run.row = run.row == SHORE_APPEND ? 0 : MIN(run.row, SHORE_ROW_LIMIT);
    uint64_t present = MAX(length, run.row) - run.row;
    run.rows = run.rows == SHORE_ALL_ROWS ? present : MIN(run.rows, SHORE_ROW_LIMIT - run.row);

    shore_status status = asks_for(spread, "chunks") ? coverage_add_chunks(spread, run) : SHORE_OK;
    run.rows = MIN(run.rows, present);
    if (status == SHORE_OK && asks_for(spread, "written"))
        status = coverage_ask(spread, run, SPREAD_TASK(spread, "query", "column", "written"), "ranges", reply);
    if (status == SHORE_OK && (spread_option(spread, "where") || asks_for(spread, "statistics")))
        status = add_selection(spread, (shore_run){run.row, run.rows ? run.rows : present});
    if (status == SHORE_OK && asks_for(spread, "boxes"))
        status = coverage_ask(spread, (shore_run){0, length}, SPREAD_TASK(spread, "query", "column", "boxes"), "boxes",
                              reply);
    return status;
}

shore_status spread_query(struct spread *spread)
{
    if (asks_for(spread, "digest") || asks_for(spread, "revision"))
        return fail(
            SHORE_UNSUPPORTED,
            "a partitioned object has no digest and no revision; to move it to another store, copy and delete it");

    shore_status status = spread_conclude(spread, shore_json_copy(spread->job->dictionary), NULL);
    if (status != SHORE_OK)
        return status;

    json_t *reply = spread->job->reply;
    json_t *partition = shore_json_copy(spread->map);
    json_object_del(partition, "id");
    json_object_del(json_object_get(reply, "columns"), SHORE_PLACES);
    json_object_del(json_object_get(reply, "attributes"), SHORE_PARTITION);
    if (json_object_set_new(reply, "partition", partition) != 0)
        return fail_memory();

    if (!spread_option(spread, "omit") && !asks_for(spread, "written"))
        status = add_fragments(spread, partition);
    return status == SHORE_OK ? add_rows(spread) : status;
}
