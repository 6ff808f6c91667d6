/* Leases. One lasts while its lock is held and its record is not marked as ended; the record stays until its files hold
 * nothing but committed extents. */
#include "callbacks.h"
#include "transaction.h"

shore_status catalog_begin_lease(void *instance, const char *backend, uint64_t *writer)
{
    struct catalog *catalog = instance;
    struct transaction transaction;

    shore_status status = locks_take_token(&catalog->locks, writer);
    if (status != SHORE_OK)
        return status;

    transaction_write(&transaction, catalog);
    sql_run(&transaction, "INSERT INTO writers VALUES (?1, ?2, 0, 0)", VALUES(INTEGER(*writer), TEXT(backend)));
    status = transaction_end(&transaction);
    if (status != SHORE_OK)
        locks_drop(&catalog->locks, *writer);
    return status;
}

/* If the record cannot be changed, the collector takes the lease for that of a dead process, which is just as good. */
void catalog_end_lease(void *instance, uint64_t writer, bool tidy)
{
    struct catalog *catalog = instance;
    struct transaction transaction;

    if (tidy) {
        transaction_write(&transaction, catalog);
        sql_run(&transaction, "DELETE FROM writers WHERE id = ?1 AND NOT untidy", VALUES(INTEGER(writer)));
        transaction_end(&transaction);
    }
    locks_drop(&catalog->locks, writer);
}

shore_status catalog_untidy_writers(void *instance, shore_arena *arena, const char *backend, uint64_t **writers,
                                    size_t *count)
{
    struct catalog *catalog = instance;
    struct transaction transaction;

    *writers = NULL;
    *count = 0;
    transaction_read(&transaction, catalog);
    sqlite3_stmt *row =
        sql_start(&transaction, "SELECT id FROM writers WHERE backend = ?1 ORDER BY id", VALUES(TEXT(backend)));
    while (sql_next(&transaction, row)) {
        uint64_t writer = field_number(row, 0);
        if (!locks_held(&catalog->locks, writer, 1))
            *writers = transaction_append(&transaction, arena, *writers, count, &writer, sizeof writer);
    }
    shore_status status = transaction_end(&transaction);
    if (status != SHORE_OK || *count == 0)
        return status;

    transaction_write(&transaction, catalog);
    transaction.durable = true;
    for (size_t i = 0; i < *count; i++)
        sql_run(&transaction, "UPDATE writers SET ended = 1 WHERE id = ?1", VALUES(INTEGER((*writers)[i])));
    return transaction_end(&transaction);
}

shore_status catalog_forget_writers(void *instance, const uint64_t *writers, size_t count)
{
    struct transaction transaction;

    transaction_write(&transaction, instance);
    for (size_t i = 0; i < count; i++)
        sql_run(&transaction, "DELETE FROM writers WHERE id = ?1", VALUES(INTEGER(writers[i])));
    return transaction_end(&transaction);
}
