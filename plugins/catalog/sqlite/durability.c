/* Tracks which extents are known to be on the disk, and drops the puts that a reboot lost.
 *
 * Ids rise in commit order, so one id for each backend, `synced_through`, divides its synced extents from those that
 * may not be.
 */
#include "callbacks.h"
#include "dropped.h"

shore_status catalog_unsynced(void *instance, shore_arena *arena, double age, shore_location **files, size_t *count,
                              int64_t *through)
{
    struct transaction transaction;

    *files = NULL;
    *count = 0;
    transaction_read(&transaction, instance);

    int64_t after = sql_integer(
        &transaction, "SELECT ifnull(min(synced_through), 1 << 62) FROM backends WHERE reachable(name)", NULL);

    /* A put is synced whole or not at all, so the line is drawn before the first put that is too young. */
    *through =
        sql_integer(&transaction,
                    "SELECT max(id) FROM extents WHERE id > ?2 AND id < ifnull((SELECT put FROM extents"
                    " WHERE ?1 > 0 AND id > ?2 AND abs(unixepoch() - written) < ?1 ORDER BY id LIMIT 1), 1 << 62)",
                    VALUES(INTEGER(age), INTEGER(after)));

    sqlite3_stmt *row = sql_start(&transaction,
                                  "SELECT backend, writer, file, max(offset + span) FROM extents NOT INDEXED"
                                  " CROSS JOIN backends ON name = backend WHERE id > ?2 AND id <= ?1"
                                  " AND NOT durable AND id > synced_through AND NOT volatile AND reachable(name)"
                                  " GROUP BY backend, writer, file",
                                  VALUES(INTEGER(*through), INTEGER(after)));
    while (sql_next(&transaction, row)) {
        shore_location file = {0,
                               field_copy(&transaction, arena, row, 0),
                               {field_number(row, 1), field_number(row, 2), 0, field_number(row, 3)}};
        *files = transaction_append(&transaction, arena, *files, count, &file, sizeof file);
    }
    return transaction_end(&transaction);
}

shore_status catalog_mark_synced(void *instance, int64_t through)
{
    struct transaction transaction;

    if (through > 0) {
        transaction_write(&transaction, instance);
        sql_run(&transaction, "UPDATE backends SET synced_through = max(synced_through, ?1) WHERE reachable(name)",
                VALUES(INTEGER(through)));
    } else {
        transaction_read(&transaction, instance);
    }
    transaction.durable = true;
    return transaction_end(&transaction);
}

shore_status catalog_begin_recovery(void *instance, int64_t *after)
{
    struct transaction transaction;

    transaction_read(&transaction, instance);
    *after = sql_integer(
        &transaction,
        "SELECT ifnull(min(synced_through), -1) FROM backends WHERE NOT verified AND NOT volatile AND reachable(name)",
        NULL);
    return transaction_end(&transaction);
}

/* There is no index by extent, so the doomed ones are gathered, and the placements are searched once. */
static void drop_puts(struct transaction *transaction, const shore_damage *lost, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        sql_run(
            transaction,
            "UPDATE extents SET durable = -1 FROM (SELECT put AS lost FROM extents, backends ON name = backend"
            " WHERE id = ?1 AND durable = 0 AND id > synced_through AND NOT verified)"
            " WHERE id > lost AND id < ifnull((SELECT id FROM extents WHERE id > ?1 AND put != lost LIMIT 1), 1 << 62)",
            VALUES(INTEGER(lost[i].extent)));
    }
    dropped_record(transaction, sql_start(transaction,
                                          "SELECT column, row, rows FROM placements WHERE extent IN"
                                          " (SELECT id FROM extents WHERE durable = -1) ORDER BY column, row",
                                          NULL));
    sql_run(transaction,
            "WITH doomed AS (SELECT id FROM extents WHERE durable = -1) UPDATE columns SET rows = ifnull("
            " (SELECT max(row + rows) FROM placements WHERE column = columns.id AND extent NOT IN doomed), 0)"
            " WHERE id IN (SELECT column FROM placements WHERE extent IN doomed)",
            NULL);
    sql_run(transaction, "DELETE FROM placements WHERE extent IN (SELECT id FROM extents WHERE durable = -1)", NULL);
    sql_run(transaction, "UPDATE extents SET placed_rows = 0 WHERE durable = -1", NULL);
    transaction->changed = EVERY_COLUMN;
}

shore_status catalog_end_recovery(void *instance, const shore_damage *lost, size_t count)
{
    struct transaction transaction;

    transaction_write(&transaction, instance);
    if (count > 0)
        drop_puts(&transaction, lost, count);
    sql_run(&transaction, "UPDATE backends SET verified = 1 WHERE reachable(name)", NULL);
    return transaction_end(&transaction);
}
