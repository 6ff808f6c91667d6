/* Tracks which extents are known to be on the disk, and drops the puts that a reboot lost.
 *
 * Ids rise in commit order, so one id, `synced_through`, divides the synced extents from those that may not be.
 */
#include "callbacks.h"
#include "transaction.h"

shore_status catalog_unsynced(void *instance, shore_arena *arena, double age, shore_location **files, size_t *count,
                              int64_t *through)
{
    struct transaction transaction;

    *files = NULL;
    *count = 0;
    transaction_read(&transaction, instance);

    /* A put is synced whole or not at all, so the line is drawn before the first put that is too young. */
    *through = sql_integer(&transaction,
                           "SELECT max(id) FROM extents WHERE id > (SELECT synced_through FROM state) AND id < ifnull("
                           " (SELECT put FROM extents WHERE ?1 > 0 AND id > (SELECT synced_through FROM state)"
                           "  AND abs(unixepoch() - written) < ?1 ORDER BY id LIMIT 1), 1 << 62)",
                           VALUES(INTEGER(age)));

    sqlite3_stmt *row = sql_start(&transaction,
                                  "SELECT DISTINCT backend, writer, file FROM extents NOT INDEXED"
                                  " WHERE id > (SELECT synced_through FROM state) AND id <= ?1 AND NOT durable",
                                  VALUES(INTEGER(*through)));
    while (sql_next(&transaction, row)) {
        shore_location file = {
            0, field_copy(&transaction, arena, row, 0), {field_number(row, 1), field_number(row, 2)}};
        *files = transaction_append(&transaction, arena, *files, count, &file, sizeof file);
    }
    return transaction_end(&transaction);
}

shore_status catalog_mark_synced(void *instance, int64_t through)
{
    struct transaction transaction;

    if (through > 0) {
        transaction_write(&transaction, instance);
        sql_run(&transaction, "UPDATE state SET synced_through = max(synced_through, ?1)", VALUES(INTEGER(through)));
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
    *after = sql_integer(&transaction, "SELECT iif(verified, -1, synced_through) FROM state", NULL);
    return transaction_end(&transaction);
}

/* There is no index by extent, so the doomed ones are gathered, and the placements are searched once. */
static void drop_puts(struct transaction *transaction, const shore_damage *lost, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        sql_run(
            transaction,
            "UPDATE extents SET durable = -1 FROM (SELECT put AS lost FROM extents WHERE id = ?1 AND durable = 0)"
            " WHERE id > lost AND id < ifnull((SELECT id FROM extents WHERE id > ?1 AND put != lost LIMIT 1), 1 << 62)",
            VALUES(INTEGER(lost[i].extent)));
    }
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
    if (sql_run(&transaction, "UPDATE state SET verified = 1 WHERE NOT verified", NULL) && count > 0)
        drop_puts(&transaction, lost, count);
    return transaction_end(&transaction);
}
