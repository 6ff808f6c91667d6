/* Commits copies, moves and snapshots. */
#include <sys/param.h>

#include "attributes.h"
#include "callbacks.h"
#include "extents.h"
#include "growth.h"
#include "provenance.h"
#include "reach.h"
#include "receipts.h"
#include "records.h"
#include "revision.h"
#include "tree.h"
#include "values.h"

/* Returns the source's id, once its target is free. */
static int64_t make_way(struct transaction *transaction, const shore_transfer *transfer, shore_outcome *outcome)
{
    int64_t source = names_find(transaction, &transfer->from, IF_ABSENT_FAIL);
    int64_t target = names_find(transaction, &transfer->to, IF_ABSENT_ZERO);

    records_guard_partitioned(transaction, source);
    revision_expect(transaction, target, transfer->to_revision);
    if (target && target != source && !transfer->overwrite)
        transaction_fail(transaction, SHORE_EXISTS, "the target exists; the option \"overwrite\" replaces it");
    if (transfer->backend && !transfer->layout)
        tree_require_backend(transaction, source, transfer->backend, transfer->examined);
    if (!transfer->from.column)
        tree_require_room(transaction, source, transfer->to.doid);
    if (transfer->durable && !transfer->layout)
        reach_refuse_volatile(transaction, source);
    if (transfer->durable || (target && transfer->overwrite))
        reach_require_synced(transaction, source);
    if (!target || target == source)
        return source;

    tree_delete(transaction, target);
    outcome->urgency = SHORE_MAINTAIN_SOON;
    return source;
}

static void relabel(struct transaction *transaction, int64_t column, json_t *labels)
{
    sql_run(transaction, "DELETE FROM attributes WHERE owner = ?1", VALUES(INTEGER(column)));
    attributes_merge(transaction, column, json_object_get(labels, "attributes"),
                     json_object_get(labels, "attribute_types"), NULL);
    sql_run(transaction, "UPDATE columns SET dimensions = ?2 WHERE id = ?1",
            VALUES(INTEGER(column), TEXT(json_to_text(transaction, json_object_get(labels, "dimensions")))));
}

static void copy_beside(struct transaction *transaction, const shore_transfer *transfer)
{
    int64_t object = names_object(transaction, &transfer->to, IF_ABSENT_CREATE);
    shore_name from = transfer->from;
    const char *name;
    json_t *labels;

    json_object_foreach(json_object_get(transfer->labels, "beside"), name, labels) {
        from.column = json_string_value(json_object_get(labels, "column"));
        int64_t source = names_find(transaction, &from, IF_ABSENT_FAIL);

        if (names_column(transaction, &transaction->scratch, object, name, IF_ABSENT_ZERO).public.id)
            transaction_fail(transaction, SHORE_CHANGED, "the target's object has just got a column \"%s\"", name);
        if (transfer->durable)
            reach_refuse_volatile(transaction, source);

        int64_t column = tree_copy_column(transaction, source, object, name);
        relabel(transaction, column, labels);
        provenance_add(transaction, column, transfer->provenance);
    }
}

static void copy_whole(struct transaction *transaction, const shore_transfer *transfer, int64_t source)
{
    int64_t object = names_object(transaction, &transfer->to, IF_ABSENT_CREATE);

    if (transfer->to.column)
        object = tree_copy_column(transaction, source, object, transfer->to.column);
    else
        tree_copy(transaction, source, object, SHARE_BY_COPY);
    if (transfer->labels)
        relabel(transaction, object, transfer->labels);
    tree_keep_backend(transaction, object, transfer->backend);
    tree_add_provenance(transaction, object, transfer->provenance);
}

/* The copies keep their order among themselves, above all that the target has. */
static void place_again(struct transaction *transaction, const struct column *source, shore_run run,
                        struct column *target, uint64_t to_row)
{
    uint64_t above = transaction->sequence;
    shore_run to_run = {to_row, run.rows};

    int64_t count = sql_run(
        transaction,
        "INSERT INTO placements SELECT ?5, (SELECT min(level) FROM levels WHERE reach >= length), first - ?3 + ?6,"
        " ?7 + row_number() OVER (ORDER BY sequence, extent), extent, length, skip + first - row FROM"
        " (SELECT row, skip, sequence, extent, max(row, ?3) AS first, min(row + rows, ?4) - max(row, ?3) AS "
        "length" FROM_PLACEMENTS_IN_ROWS ")",
        VALUES(ROWS_OF(source, run), INTEGER(target->public.id), INTEGER(to_row), INTEGER(above)));
    transaction->sequence += (uint64_t)count;

    target->levels = (uint64_t)sql_integer(transaction,
                                           "SELECT sum(1 << level) FROM levels WHERE EXISTS (SELECT * FROM placements"
                                           " WHERE column = ?1 AND placements.level = levels.level)",
                                           VALUES(INTEGER(target->public.id)));
    sql_run(transaction,
            "UPDATE extents SET placed_rows = placed_rows + added FROM (SELECT extent, sum(rows) AS "
            "added" FROM_PLACEMENTS_IN_ROWS " AND sequence > ?5 GROUP BY extent) WHERE id = extent",
            VALUES(ROWS_OF(target, to_run), INTEGER(above)));
    growth_count_copies(target, (uint64_t)count, to_row < target->rows_before);
}

static void copy_rows(struct transaction *transaction, const shore_transfer *transfer, shore_outcome *outcome)
{
    int64_t id = names_find(transaction, &transfer->from, IF_ABSENT_FAIL);
    struct column source = names_column_by_id(transaction, &transaction->scratch, id);
    uint64_t first_missing = MAX(source.public.rows, transfer->run.row);
    shore_run run = transfer->run;

    if (transfer->durable && !transfer->layout) {
        reach_refuse_volatile(transaction, id);
        reach_require_synced(transaction, id);
    }
    if (run.rows == SHORE_ALL_ROWS)
        run.rows = first_missing - run.row;
    if (run.row + run.rows > first_missing)
        transaction_fail(transaction, SHORE_UNWRITTEN, "%s never written",
                         shore_name_rows((shore_run){first_missing, run.row + run.rows - first_missing}).text);

    struct column target =
        growth_target(transaction, &transfer->to, transfer->layout ? transfer->layout : &source.public.layout);
    if (transfer->whole)
        provenance_copy(transaction, id, target.public.id);
    if (transfer->whole && transfer->labels) {
        relabel(transaction, target.public.id, transfer->labels);
    } else if (transfer->whole) {
        attributes_copy(transaction, id, target.public.id);
        /* Steps that were meant for one datatype may not suit another. */
        sql_run(transaction,
                "UPDATE columns SET (dimensions, on_put, on_get) = (SELECT dimensions, iif(?3, on_put, NULL),"
                " iif(?3, on_get, NULL) FROM columns WHERE id = ?1) WHERE id = ?2",
                VALUES(INTEGER(id), INTEGER(target.public.id),
                       INTEGER(target.public.layout.datatype == source.public.layout.datatype)));
    }
    growth_keep_backend(transaction, &target, transfer->backend);
    growth_keep_steps(transaction, &target, transfer->on_put, transfer->on_get);
    provenance_add(transaction, target.public.id, transfer->provenance);

    outcome->row = growth_claim(transaction, &target, transfer->to_row, transfer->layout ? transfer->rows : run.rows);
    if (transfer->layout)
        growth_add(transaction, &target, &transfer->written, outcome->row);
    else if (run.rows > 0)
        place_again(transaction, &source, run, &target, outcome->row);
    shore_urgency urgency = growth_save(transaction, &target);
    outcome->urgency = MAX(outcome->urgency, urgency);
}

shore_status catalog_copy(void *instance, const shore_transfer *transfer, shore_outcome *outcome)
{
    struct transaction transaction;

    transaction_write(&transaction, instance);
    transaction.durable = transfer->durable;
    if (receipts_find(&transaction, transfer->receipt, outcome))
        return transaction_end(&transaction);

    if (transfer->from.session && transfer->from.snapshot)
        tree_end_loans(&transaction, names_find(&transaction, &transfer->from, IF_ABSENT_FAIL));

    if (transfer->to.snapshot)
        names_child(&transaction, names_snapshots(&transaction, transfer->to.session, true), transfer->to.snapshot,
                    true);

    int64_t source = transfer->whole ? make_way(&transaction, transfer, outcome) : 0;
    if (transfer->labels)
        copy_beside(&transaction, transfer);
    if (transfer->whole && !transfer->layout)
        copy_whole(&transaction, transfer, source);
    else
        copy_rows(&transaction, transfer, outcome);
    receipts_add(&transaction, transfer->receipt, outcome->row);
    return transaction_end(&transaction);
}

shore_status catalog_move(void *instance, const shore_transfer *transfer, shore_outcome *outcome)
{
    struct transaction transaction;
    const char *leaf;

    transaction_write(&transaction, instance);
    transaction.durable = transfer->durable;
    if (receipts_find(&transaction, transfer->receipt, outcome))
        return transaction_end(&transaction);

    attributes_expect(&transaction, &transfer->from, transfer->expect);
    receipts_add(&transaction, transfer->receipt, 0);
    transaction.changed = EVERY_COLUMN;
    transaction.named = true;
    int64_t source = make_way(&transaction, transfer, outcome);
    tree_keep_backend(&transaction, source, transfer->backend);
    tree_add_provenance(&transaction, source, transfer->provenance);
    if (transfer->to.column) {
        int64_t object = names_object(&transaction, &transfer->to, IF_ABSENT_CREATE);
        sql_run(&transaction, "UPDATE columns SET object = ?2, name = ?3 WHERE id = ?1",
                VALUES(INTEGER(source), INTEGER(object), TEXT(transfer->to.column)));
        sql_run(&transaction, "UPDATE objects SET created = unixepoch() WHERE id = ?1", VALUES(INTEGER(object)));
    } else {
        int64_t parent = names_make_parent(&transaction, &transfer->to, &leaf);
        records_guard_parent(&transaction, parent);
        records_note_departure(&transaction, source, false);
        sql_run(&transaction, "UPDATE objects SET parent = ?2, name = ?3 WHERE id = ?1",
                VALUES(INTEGER(source), INTEGER(parent), TEXT(leaf)));
        sql_run(&transaction, WITH_TREE "UPDATE objects SET created = unixepoch() WHERE id IN tree",
                VALUES(INTEGER(source)));
    }
    return transaction_end(&transaction);
}

shore_status catalog_snapshot(void *instance, const shore_name *name, shore_receipt receipt, shore_outcome *outcome)
{
    struct transaction transaction;

    transaction_write(&transaction, instance);
    if (receipts_find(&transaction, receipt, outcome))
        return transaction_end(&transaction);

    receipts_add(&transaction, receipt, 0);
    int64_t source = names_object(&transaction, &(shore_name){name->doid}, IF_ABSENT_FAIL);
    int64_t snapshots = names_snapshots(&transaction, name->session, true);
    bool taken = names_child(&transaction, snapshots, name->snapshot, false);
    if (taken && (!shore_is_inner(name->doid) || names_object(&transaction, name, IF_ABSENT_ZERO)))
        transaction_fail(&transaction, SHORE_EXISTS, "there is a snapshot \"%s\" already", name->snapshot);

    int64_t root = names_child(&transaction, snapshots, name->snapshot, true);
    tree_copy(&transaction, source, names_object(&transaction, name, IF_ABSENT_CREATE),
              name->session ? SHARE_BY_LOAN : SHARE_BY_COPY);

    json_auto_t *subject = transaction_need(&transaction, json_pack("{s:s?}", "doid", name->doid));
    if (!taken)
        attributes_merge(&transaction, root, subject, NULL, NULL);
    return transaction_end(&transaction);
}
