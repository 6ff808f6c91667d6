/* The backends that an instance can reach. Processes of one store may differ in that, so each backend has its own
 * record of what is synced and verified. */
#include "reach.h"

#include "callbacks.h"

static bool is_reachable(const struct catalog *catalog, const char *backend)
{
    return json_object_get(catalog->reachable, backend);
}

static void reachable(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count;
    sqlite3_result_int(context, is_reachable(sqlite3_user_data(context), (const char *)sqlite3_value_text(*arguments)));
}

int reach_define(struct catalog *catalog, sqlite3 *database)
{
    return sqlite3_create_function(database, "reachable", 1, SQLITE_UTF8, catalog, reachable, NULL, NULL);
}

shore_status catalog_reach_backend(void *instance, const char *backend)
{
    struct catalog *catalog = instance;
    struct transaction transaction;

    if (!catalog->reachable)
        catalog->reachable = json_object();
    if (json_object_set_new(catalog->reachable, backend, json_true()) != 0)
        return catalog->host->fail(SHORE_NO_MEMORY, "out of memory");

    transaction_read(&transaction, catalog);
    bool known = sql_first(&transaction, "SELECT 1 FROM backends WHERE name = ?1", VALUES(TEXT(backend)));
    shore_status status = transaction_end(&transaction);
    if (status != SHORE_OK || known)
        return status;

    transaction_write(&transaction, catalog);
    sql_run(&transaction, "INSERT OR IGNORE INTO backends SELECT ?1, sequence, 1 FROM state", VALUES(TEXT(backend)));
    return transaction_end(&transaction);
}

shore_status catalog_uses_backend(void *instance, const char *backend, bool *used)
{
    struct transaction transaction;

    transaction_read(&transaction, instance);
    *used = sql_first(&transaction, "SELECT 1 FROM extents WHERE backend = ?1", VALUES(TEXT(backend)));
    return transaction_end(&transaction);
}

bool reach_covers(const struct catalog *catalog, const shore_view *view)
{
    bool covered = !view->column.backend || is_reachable(catalog, view->column.backend);

    for (size_t i = 0; covered && i < view->count; i++)
        covered = is_reachable(catalog, view->placements[i].extent->backend);
    return covered;
}

void reach_require_synced(struct transaction *transaction, int64_t id)
{
    if (!sql_first(transaction, "SELECT 1 FROM backends WHERE NOT reachable(name)", NULL))
        return;

    sqlite3_stmt *unsynced = sql_first(
        transaction,
        "WITH RECURSIVE tree (id) AS (VALUES (?1) UNION ALL SELECT objects.id FROM objects, tree ON parent = tree.id)"
        " SELECT backend FROM placements CROSS JOIN extents ON id = extent CROSS JOIN backends ON name = backend"
        " WHERE column IN (VALUES (?1) UNION ALL SELECT id FROM columns WHERE object IN tree)"
        " AND NOT reachable(name) AND NOT durable AND id > synced_through",
        VALUES(INTEGER(id)));
    if (unsynced)
        transaction_fail(transaction, SHORE_BAD_CONFIG,
                         "the source must first be synced, but has cells on the backend \"%s\", which this process "
                         "cannot reach",
                         field_text(unsynced, 0));
}
