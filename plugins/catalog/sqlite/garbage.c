/* Serves the collector: the extents that nothing needs any more, and the ranges of a file that something still does. */
#include "callbacks.h"
#include "transaction.h"

enum {
    GARBAGE_AT_ONCE = 8192
};

/* The backup needs what has died since it was made. But a volatile backend is too small to keep that. */
static uint64_t last_unneeded(struct transaction *transaction, const char *backend)
{
    if (!transaction->catalog->backs_up ||
        sql_integer(transaction, "SELECT volatile FROM backends WHERE name = ?1", VALUES(TEXT(backend))))
        return transaction->sequence;
    return (uint64_t)sql_integer(transaction, "SELECT backed_up FROM state", NULL);
}

shore_status catalog_garbage(void *instance, shore_arena *arena, const char *backend, shore_location **garbage,
                             size_t *count, bool *more)
{
    struct catalog *catalog = instance;
    struct transaction transaction;

    *garbage = NULL;
    *count = 0;

    /* A reader that pins after this looks will begin its transaction after this one, and so see none of the garbage. */
    transaction_read(&transaction, catalog);
    uint64_t unneeded = last_unneeded(&transaction, backend);
    uint64_t lowest_pin = locks_lowest_pin(&catalog->locks, unneeded);
    sqlite3_stmt *row = sql_start(&transaction,
                                  "SELECT id, writer, file, offset, span FROM garbage WHERE died <= ?1"
                                  " AND backend = ?3 ORDER BY writer, file, offset LIMIT ?2",
                                  VALUES(INTEGER(lowest_pin), INTEGER(GARBAGE_AT_ONCE), TEXT(backend)));
    while (sql_next(&transaction, row)) {
        shore_location location = {
            sqlite3_column_int64(row, 0),
            backend,
            {field_number(row, 1), field_number(row, 2), field_number(row, 3), field_number(row, 4)},
        };
        *garbage = transaction_append(&transaction, arena, *garbage, count, &location, sizeof location);
    }
    *more = sql_first(&transaction, "SELECT 1 FROM garbage WHERE backend = ?2 AND died <= ?3 LIMIT 1 OFFSET ?1",
                      VALUES(INTEGER(*count), TEXT(backend), INTEGER(unneeded)));

    /* A power loss must not bring back the records of bytes that are about to be removed. */
    transaction.durable = *count > 0;
    return transaction_end(&transaction);
}

shore_status catalog_forget_garbage(void *instance, const shore_location *garbage, size_t count, bool untidy)
{
    struct transaction transaction;

    transaction_write(&transaction, instance);
    for (size_t i = 0; i < count; i++) {
        const shore_locator *at = &garbage[i].locator;
        sql_run(&transaction,
                "DELETE FROM garbage WHERE backend = ?1 AND writer = ?2 AND file = ?3 AND offset = ?4 AND id = ?5",
                VALUES(TEXT(garbage[i].backend), INTEGER(at->writer), INTEGER(at->file), INTEGER(at->offset),
                       INTEGER(garbage[i].id)));

        if (untidy && (i == 0 || at->writer != garbage[i - 1].locator.writer))
            sql_run(&transaction, "INSERT INTO writers VALUES (?1, ?2, 1, 1) ON CONFLICT DO UPDATE SET untidy = 1",
                    VALUES(INTEGER(at->writer), TEXT(garbage[i].backend)));
    }
    return transaction_end(&transaction);
}

shore_status catalog_file_ranges(void *instance, shore_arena *arena, const shore_location *file, shore_locator **ranges,
                                 size_t *count)
{
    struct catalog *catalog = instance;
    uint64_t writer = file->locator.writer;
    struct transaction transaction;

    *ranges = NULL;
    *count = 0;

    /* A file that was listed before this may be that of a host which has taken over, and would look like garbage. */
    shore_status status = catalog->journal ? catalog->journal->confirm(catalog->journal, true) : SHORE_OK;
    if (status != SHORE_OK)
        return status;

    /* The lock comes before the lease's first file, and the record before its first commit. */
    bool locked = locks_held(&catalog->locks, writer, 1);
    transaction_read(&transaction, catalog);
    if (locked || sql_integer(&transaction, "SELECT NOT ended FROM writers WHERE id = ?1", VALUES(INTEGER(writer))))
        transaction_fail(&transaction, SHORE_BUSY, "the file's lease has not ended");
    if (sql_integer(&transaction, "SELECT spared_until > unixepoch() FROM state", NULL))
        transaction_fail(&transaction, SHORE_BUSY, "the file may have cells that only a replaced catalogue knows");

    /* Two backends may be given one directory, so a range counts whichever of them it was written through. */
    sqlite3_stmt *row = sql_start(&transaction,
                                  "SELECT offset, span FROM extents WHERE writer = ?1 AND file = ?2 UNION ALL"
                                  " SELECT offset, span FROM backends CROSS JOIN garbage ON backend = name"
                                  " WHERE writer = ?1 AND file = ?2 ORDER BY 1",
                                  VALUES(INTEGER(writer), INTEGER(file->locator.file)));
    while (sql_next(&transaction, row)) {
        shore_locator range = {writer, file->locator.file, field_number(row, 0), field_number(row, 1)};
        *ranges = transaction_append(&transaction, arena, *ranges, count, &range, sizeof range);
    }
    return transaction_end(&transaction);
}
