/* Changes that each fragment of a partitioned object makes for itself. Those to columns come to the owner last, so
 * after a failure the same call finishes the job. */
#include "core/options.h"
#include "core/pool.h"
#include "spread.h"

struct broadcast {
    const struct spread *spread;
    json_t *task;
};

/* A fragment that has none of a column's rows lacks the column. */
static shore_status send_to_fragment(void *context, size_t fragment)
{
    const struct broadcast *broadcast = context;

    shore_status status = spread_send(broadcast->spread, (uint32_t)fragment, shore_json_copy(broadcast->task), NULL);
    return status == SHORE_NOT_FOUND && json_object_get(broadcast->task, "column") ? SHORE_OK : status;
}

/* Takes over the task. */
static shore_status send_to_all(const struct spread *spread, json_t *task)
{
    json_auto_t *owned = task;

    return pool_run(spread->remote->fragment_pool, spread->fragments, send_to_fragment,
                    &(struct broadcast){spread, owned});
}

/* `expect` may be NULL. */
static shore_status find_column(const struct spread *spread, json_t *column, json_t *expect)
{
    shore_cells none = {0};
    struct job job = {.cells = &none};

    shore_status status =
        spread_send(spread, OWNER,
                    spread_extend(SPREAD_TASK(spread, "get", NULL), json_pack("{s:O, s:i, s:i, s:O*}", "column", column,
                                                                              "row", 0, "rows", 0, "expect", expect)),
                    &job);
    json_decref(job.reply);
    free(none.data);
    free(none.offsets);
    return status;
}

static shore_status keep_key(const struct spread *spread, json_t *column)
{
    const char *name = json_string_value(column);

    if (name && spread->key && (strcmp(name, spread->key) == 0 || strcmp(name, SHORE_PLACES) == 0))
        return fail(SHORE_UNSUPPORTED, "the object is partitioned by the column \"%s\", which therefore stays", name);
    return SHORE_OK;
}

static json_t *deletion(const struct spread *spread, json_t *column)
{
    return spread_extend(SPREAD_TASK(spread, "delete", "ack"), json_pack("{s:O}", "column", column));
}

shore_status spread_delete(struct spread *spread)
{
    json_t *column = spread_option(spread, "column");

    if (spread_option(spread, "if_revision"))
        return fail(SHORE_UNSUPPORTED, "a partitioned object has no revision");
    shore_status status = keep_key(spread, column);
    if (status == SHORE_OK)
        status = find_column(spread, column, spread_option(spread, "expect"));
    if (status == SHORE_OK)
        status = send_to_all(spread, deletion(spread, column));
    return status == SHORE_OK ? spread_conclude(spread, shore_json_copy(spread->job->dictionary), NULL) : status;
}

static json_t *transfer_to(const struct spread *spread, const char *operation, json_t *column)
{
    return spread_extend(SPREAD_TASK(spread, operation, "column", "row", "rows", "to_doid", "to_row", "ack", "backend",
                                     "slice", "process", "on_put"),
                         json_pack("{s:O, s:b}", "to_column", column, "overwrite", true));
}

/* A fragment that lacks the source must lose the target too. */
static shore_status copy_in_fragment(void *context, size_t fragment)
{
    const struct broadcast *broadcast = context;
    const struct spread *spread = broadcast->spread;

    shore_status status = spread_send(spread, (uint32_t)fragment, shore_json_copy(broadcast->task), NULL);
    if (status == SHORE_NOT_FOUND)
        status = spread_send(spread, (uint32_t)fragment,
                             deletion(spread, json_object_get(broadcast->task, "to_column")), NULL);
    return status == SHORE_NOT_FOUND ? SHORE_OK : status;
}

static shore_status copy_in_all(const struct spread *spread, json_t *to)
{
    json_auto_t *task = transfer_to(spread, "copy", to);

    return pool_run(spread->remote->fragment_pool, spread->fragments, copy_in_fragment,
                    &(struct broadcast){spread, task});
}

static shore_status delete_everywhere(const struct spread *spread, json_t *column)
{
    shore_status status = send_to_all(spread, deletion(spread, column));

    return status == SHORE_OK ? spread_send(spread, OWNER, deletion(spread, column), NULL) : status;
}

/* When a move is repeated, a fragment that lacks the source may have moved it already. So the target goes first, but
 * only once the cells have reached their backend, which is the part that may be refused. */
static shore_status make_way_for_move(const struct spread *spread, json_t *to)
{
    bool relocates = spread_option(spread, "backend") && !options_say(spread->job->dictionary, "backend", "auto");

    shore_status status =
        relocates ? send_to_all(spread, transfer_to(spread, "move", spread_option(spread, "column"))) : SHORE_OK;

    return status == SHORE_OK ? delete_everywhere(spread, to) : status;
}

static shore_status check_target(const struct spread *spread, json_t *column, bool *exists)
{
    shore_status status = keep_key(spread, column);

    if (status == SHORE_OK)
        status = find_column(spread, column, NULL);
    *exists = status == SHORE_OK;
    if (*exists && !json_is_true(spread_option(spread, "overwrite")))
        return fail(SHORE_EXISTS, "the target exists; the option \"overwrite\" replaces it");
    return status == SHORE_NOT_FOUND ? SHORE_OK : status;
}

static bool is_whole(const struct spread *spread)
{
    shore_run run = spread_run(spread);
    json_t *to_row = spread_option(spread, "to_row");

    return run.row == 0 && run.rows == SHORE_ALL_ROWS && to_row && json_integer_value(to_row) == 0;
}

static shore_status leave_to_carrier(const struct spread *spread)
{
    json_decref(spread->job->reply);
    spread->job->reply = json_pack("{s:s}", "carry", "into");
    return spread->job->reply ? SHORE_ELSEWHERE : fail_memory();
}

/* The copy of a column through transforming steps, which each fragment runs for its own rows. */
struct derivation {
    const struct spread *spread;
    json_t *to;
    json_t *aside; /* the result's name until it is complete, since the steps may read the target */
    json_t *rows;
    _Atomic uint64_t bytes_read;
    _Atomic uint64_t bytes_moved;
};

static shore_status derive_in_fragment(void *context, size_t fragment)
{
    struct derivation *derivation = context;
    struct job job = {0};

    shore_status status =
        spread_send(derivation->spread, (uint32_t)fragment,
                    spread_extend(transfer_to(derivation->spread, "copy", derivation->to),
                                  json_pack("{s:O, s:{s:O, s:I}}", "rows", derivation->rows, "spread", "to",
                                            derivation->aside, "rows_of", (json_int_t)fragment)),
                    &job);
    json_auto_t *reply = job.reply;
    derivation->bytes_read += count_of(reply, "bytes_read");
    derivation->bytes_moved += count_of(reply, "bytes_moved");
    if (status == SHORE_OK && !json_object_get(reply, "rows"))
        return fail(SHORE_CHANGED, "the column was replaced meanwhile");

    /* A fragment that has none of the column's rows lacks it, but a step may miss something too. */
    if (status != SHORE_NOT_FOUND)
        return status;
    struct failure failure = {0};
    failure_keep(&failure, status);
    status = spread_send(
        derivation->spread, (uint32_t)fragment,
        spread_extend(SPREAD_TASK(derivation->spread, "query", "column"), json_pack("{s:s}", "omit", "storage")), NULL);
    return status == SHORE_NOT_FOUND ? SHORE_OK : failure_raise(&failure);
}

/* As any move of a column, this can be repeated. */
static shore_status rename_result(const struct derivation *derivation, bool replacing)
{
    const struct spread *spread = derivation->spread;
    json_auto_t *move = spread_extend(
        SPREAD_TASK(spread, "move", "to_doid", "to_row", "row", "ack"),
        json_pack("{s:O, s:O, s:b}", "column", derivation->aside, "to_column", derivation->to, "overwrite", true));

    shore_status status = replacing ? delete_everywhere(spread, derivation->to) : SHORE_OK;
    if (status == SHORE_OK)
        status = send_to_all(spread, json_incref(move));
    if (status == SHORE_OK)
        status = spread_conclude(spread, json_incref(move), NULL);
    if (status != SHORE_OK)
        return fail(status, "%s; to finish, move the column \"%s\" over the target", error_message(),
                    json_string_value(derivation->aside));

    json_t *counts = json_pack("{s:I, s:I}", "bytes_read", (json_int_t)derivation->bytes_read, "bytes_moved",
                               (json_int_t)derivation->bytes_moved);
    return json_object_update_new(spread->job->reply, counts) == 0 ? SHORE_OK : fail_memory();
}

/* Only the owner knows whether the steps transform cells, which *derived tells, and whether they keep the rows. */
static shore_status derive(const struct spread *spread, json_t *to, bool replacing, bool *derived)
{
    json_auto_t *aside = json_sprintf("%s.copying-%08x", json_string_value(to), arc4random());
    json_t *task = spread_extend(transfer_to(spread, "copy", to), SPREAD_TASK(spread, "copy", "on_get", "provenance"));
    struct failure failure = {0};
    struct job job = {0};

    shore_status status =
        spread_send(spread, OWNER, spread_extend(task, json_pack("{s:{s:O}}", "spread", "to", aside)), &job);
    json_auto_t *reply = job.reply;
    *derived = json_object_get(reply, "rows");
    if (status != SHORE_OK || !*derived)
        return status == SHORE_OK && json_object_get(reply, "carry") ? leave_to_carrier(spread) : status;

    struct derivation derivation = {spread, to, aside, json_object_get(reply, "rows")};
    failure_keep(&failure, pool_run(spread->remote->fragment_pool, spread->fragments, derive_in_fragment, &derivation));
    if (failure.status == SHORE_OK)
        return rename_result(&derivation, replacing);

    send_to_all(spread, deletion(spread, aside));
    spread_send(spread, OWNER, deletion(spread, aside), NULL);
    return failure_raise(&failure);
}

/* Of a column, within its object. */
shore_status spread_transfer(struct spread *spread)
{
    bool moving = strcmp(json_string_value(spread_option(spread, "operation")), "move") == 0;
    bool replacing = false;
    bool derived = false;
    json_t *column = spread_option(spread, "column");
    json_t *to = spread_option(spread, "to_column") ? spread_option(spread, "to_column") : column;

    if (spread_option(spread, "for_carriage"))
        return spread_conclude(spread, shore_json_copy(spread->job->dictionary), NULL);
    if (!moving &&
        (!is_whole(spread) || spread_option(spread, "where") || count_of(spread->job->dictionary, "level") > 0))
        return leave_to_carrier(spread);

    shore_status status = find_column(spread, column, spread_option(spread, "expect"));
    if (status == SHORE_OK && is_whole(spread) && !json_equal(column, to)) {
        status = moving ? keep_key(spread, column) : SHORE_OK;
        if (status == SHORE_OK)
            status = check_target(spread, to, &replacing);
    }
    if (status == SHORE_OK && !moving && json_array_size(spread_option(spread, "process")) > 0)
        status = derive(spread, to, replacing, &derived);
    if (status != SHORE_OK || derived)
        return status;

    if (moving && replacing)
        status = make_way_for_move(spread, to);
    if (status == SHORE_OK)
        status = moving ? send_to_all(spread, transfer_to(spread, "move", to)) : copy_in_all(spread, to);
    return status == SHORE_OK ? spread_conclude(spread, shore_json_copy(spread->job->dictionary), NULL) : status;
}

shore_status spread_snapshot(struct spread *spread)
{
    shore_status status = spread_conclude(spread, shore_json_copy(spread->job->dictionary), NULL);

    if (status != SHORE_OK || json_object_get(spread->job->reply, "repeated"))
        return status;
    status = send_to_all(spread, SPREAD_TASK(spread, "snapshot", "name", "ack"));
    return status == SHORE_OK ? SHORE_OK : fail(status, "%s; the snapshot is incomplete, so drop it", error_message());
}
