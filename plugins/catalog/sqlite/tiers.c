/* What each backend holds, and the changes of place that take extents from tier to tier.
 *
 * A copy is a row of `extents` with no placements, so that its bytes are kept and collected like any others.
 */
#include "tiers.h"

#include "callbacks.h"
#include "extents.h"

enum {
    MICROSECONDS = 1000000
};

/* False if the backend is known, but nobody has counted yet. */
static bool read_occupancy(struct transaction *transaction, const char *backend, shore_occupancy *occupancy)
{
    sqlite3_stmt *row =
        sql_first(transaction,
                  "SELECT held, copied, pace, name ISNULL OR held NOTNULL FROM state LEFT JOIN backends ON name = ?1",
                  VALUES(TEXT(backend)));

    if (row)
        *occupancy = (shore_occupancy){field_number(row, 0), field_number(row, 1), sqlite3_column_double(row, 2)};
    return row && field_number(row, 3);
}

shore_status catalog_occupancy(void *instance, const char *backend, shore_occupancy *occupancy)
{
    struct transaction transaction;

    transaction_read(&transaction, instance);
    bool counted = read_occupancy(&transaction, backend, occupancy);
    shore_status status = transaction_end(&transaction);
    if (status != SHORE_OK || counted)
        return status;

    transaction_write(&transaction, instance);
    sql_run(
        &transaction,
        "UPDATE backends SET (held, copied) = (SELECT ifnull(sum(size), 0), ifnull(sum(size * (original NOTNULL)), 0)"
        " FROM extents WHERE backend = ?1) WHERE name = ?1 AND held ISNULL",
        VALUES(TEXT(backend)));
    read_occupancy(&transaction, backend, occupancy);
    return transaction_end(&transaction);
}

/* A trigger makes the garbage. */
static void drop_copy(struct transaction *transaction, int64_t original)
{
    const struct value *values = VALUES(INTEGER(original));

    sql_run(transaction, "DELETE FROM extents WHERE id = (SELECT copy FROM extents WHERE id = ?1)", values);
    sql_run(transaction, "UPDATE extents SET copy = NULL WHERE id = ?1 AND copy NOTNULL", values);
}

/* Returns the id of a row for the new place, as that of a copy. */
static int64_t record_place(struct transaction *transaction, const shore_extent *carried, int64_t put)
{
    const shore_locator *at = &carried->locator;
    int64_t id = transaction_next_id(transaction);

    sql_run(transaction,
            "INSERT INTO extents (id, put, written, durable, backend, writer, file, offset, span, placed_rows, size,"
            " original) VALUES (?1, ?2, unixepoch(), 1, ?3, ?4, ?5, ?6, ?7, 0, ?8, ?9)",
            VALUES(INTEGER(id), INTEGER(put), TEXT(carried->backend), INTEGER(at->writer), INTEGER(at->file),
                   INTEGER(at->offset), INTEGER(at->size), INTEGER(carried->size), INTEGER(carried->id)));
    extents_count_held(transaction, carried->backend, (int64_t)carried->size, true);
    return id;
}

/* The extent and the row `place` exchange their places. False if the extent is gone. */
static bool exchange_places(struct transaction *transaction, const shore_extent *carried, int64_t place)
{
    const shore_locator *at = &carried->locator;
    int64_t size = (int64_t)carried->size;

    sqlite3_stmt *row =
        sql_first(transaction, "SELECT backend FROM extents WHERE id = ?1", VALUES(INTEGER(carried->id)));
    if (!row)
        return false;
    const char *former = field_copy(transaction, &transaction->scratch, row, 0);

    sql_run(transaction,
            "UPDATE extents SET (backend, writer, file, offset, span) = (SELECT backend, writer, file, offset, span"
            " FROM extents WHERE id = ?1) WHERE id = ?2",
            VALUES(INTEGER(carried->id), INTEGER(place)));
    sql_run(
        transaction,
        "UPDATE extents SET backend = ?2, writer = ?3, file = ?4, offset = ?5, span = ?6, durable = 1 WHERE id = ?1",
        VALUES(INTEGER(carried->id), TEXT(carried->backend), INTEGER(at->writer), INTEGER(at->file),
               INTEGER(at->offset), INTEGER(at->size)));
    sql_run(transaction, "UPDATE backends SET copied = copied + iif(name = ?1, ?3, -?3) WHERE name IN (?1, ?2)",
            VALUES(TEXT(former), TEXT(carried->backend), INTEGER(size)));
    return true;
}

static void rehouse(struct transaction *transaction, const shore_extent *carried, bool as_copy, int64_t put)
{
    int64_t place = record_place(transaction, carried, put);

    if (as_copy && sql_run(transaction, "UPDATE extents SET copy = ?2 WHERE id = ?1 AND copy ISNULL",
                           VALUES(INTEGER(carried->id), INTEGER(place))))
        return;
    if (!as_copy && exchange_places(transaction, carried, place) &&
        sql_first(transaction,
                  "SELECT 1 FROM extents WHERE id = (SELECT copy FROM extents WHERE id = ?1) AND backend = ?2",
                  VALUES(INTEGER(carried->id), TEXT(carried->backend))))
        drop_copy(transaction, carried->id);
    sql_run(transaction, "DELETE FROM extents WHERE id = ?1", VALUES(INTEGER(place)));
}

shore_status catalog_rehouse(void *instance, const shore_written *carried, bool copies, double pace)
{
    struct transaction transaction;

    transaction_write(&transaction, instance);
    int64_t put = extents_begin_put(&transaction, carried);
    for (size_t i = 0; i < carried->count; i++)
        rehouse(&transaction, carried->placements[i].extent, copies, put);
    sql_run(&transaction, "UPDATE state SET pace = 1.0 * ?1 / ?2",
            VALUES(INTEGER(pace * MICROSECONDS), INTEGER(MICROSECONDS)));
    return transaction_end(&transaction);
}

shore_status catalog_drop_copies(void *instance, const shore_resident *residents, size_t count)
{
    struct transaction transaction;

    transaction_write(&transaction, instance);
    for (size_t i = 0; i < count; i++)
        drop_copy(&transaction, residents[i].extent.id);
    return transaction_end(&transaction);
}

void tiers_forget_volatile_copies(struct transaction *transaction)
{
    sqlite3_stmt *row = sql_start(transaction,
                                  "SELECT extent FROM readings CROSS JOIN extents AS own ON own.id = extent"
                                  " CROSS JOIN extents AS copy ON copy.id = own.copy"
                                  " CROSS JOIN backends ON name = copy.backend WHERE volatile",
                                  NULL);

    while (sql_next(transaction, row))
        drop_copy(transaction, sqlite3_column_int64(row, 0));
}
