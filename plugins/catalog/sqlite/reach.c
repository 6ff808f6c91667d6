/* The backends that an instance can reach. Processes of one store may differ in that, so each backend has its own
 * record of what is synced and verified. */
#include "reach.h"

#include "callbacks.h"
#include "tree.h"

static bool is_reachable(struct catalog *catalog, const char *backend)
{
    pthread_mutex_lock(&catalog->reach_mutex);
    bool found = json_object_get(catalog->reachable, backend);
    pthread_mutex_unlock(&catalog->reach_mutex);
    return found;
}

static void ask_reachable(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count;
    sqlite3_result_int(context, is_reachable(sqlite3_user_data(context), (const char *)sqlite3_value_text(*arguments)));
}

int reach_define(struct catalog *catalog, sqlite3 *database)
{
    return sqlite3_create_function(database, "reachable", 1, SQLITE_UTF8, catalog, ask_reachable, NULL, NULL);
}

shore_status catalog_reach_backend(void *instance, const char *backend, bool reachable)
{
    struct catalog *catalog = instance;

    pthread_mutex_lock(&catalog->reach_mutex);
    json_object_del(catalog->reachable, backend);
    int failed = reachable && json_object_set_new(catalog->reachable, backend, json_true());
    pthread_mutex_unlock(&catalog->reach_mutex);
    return failed ? catalog->host->fail(SHORE_NO_MEMORY, "out of memory") : SHORE_OK;
}

/* Whether the record is as it should be. A copy of the store is told from the store by its path. */
static bool is_recorded(struct transaction *transaction, const struct value *values)
{
    const char *moved_from = transaction->catalog->moved_from;
    const char *home = values[2].data;

    sqlite3_stmt *row =
        sql_first(transaction, "SELECT volatile = ?2 AND home IS ?3, home FROM backends WHERE name = ?1", values);
    const char *recorded = row ? field_text(row, 1) : NULL;
    if (home && recorded && strcmp(recorded, home) != 0 && (!moved_from || strcmp(recorded, moved_from) != 0))
        transaction_fail(transaction, SHORE_BAD_CONFIG,
                         "its cells belong to the store at %s, and a copy of that must not use them. If this is that "
                         "store, configure \"catalog\": {\"plugin\": \"sqlite\", \"moved_from\": \"%s\"}",
                         recorded, recorded);
    return row && field_number(row, 0);
}

shore_status catalog_add_backend(void *instance, const char *backend, shore_backend_kind kind)
{
    struct catalog *catalog = instance;
    const char *home = kind == SHORE_BACKEND_REMOTE && !catalog->journal ? catalog->host->store : NULL;
    const struct value *values = VALUES(TEXT(backend), INTEGER(kind == SHORE_BACKEND_VOLATILE), TEXT(home));
    struct transaction transaction;

    transaction_read(&transaction, catalog);
    bool recorded = is_recorded(&transaction, values);
    shore_status status = transaction_end(&transaction);
    if (status != SHORE_OK || recorded)
        return status;

    transaction_write(&transaction, catalog);
    sql_run(&transaction,
            "INSERT INTO backends SELECT ?1, sequence, 1, ?2, ?3 FROM state WHERE true"
            " ON CONFLICT DO UPDATE SET volatile = ?2, home = ?3",
            values);
    return transaction_end(&transaction);
}

shore_status catalog_list_backends(void *instance, shore_arena *arena, const char ***backends, size_t *count)
{
    struct transaction transaction;

    *backends = NULL;
    *count = 0;
    transaction_read(&transaction, instance);
    sqlite3_stmt *row = sql_start(&transaction, "SELECT name FROM backends", NULL);
    while (sql_next(&transaction, row)) {
        const char *name = field_copy(&transaction, arena, row, 0);
        *backends = transaction_append(&transaction, arena, (void *)*backends, count, (const void *)&name, sizeof name);
    }
    return transaction_end(&transaction);
}

shore_status catalog_uses_backend(void *instance, const char *backend, bool *used)
{
    struct transaction transaction;

    transaction_read(&transaction, instance);
    *used = sql_first(&transaction, "SELECT 1 FROM backends CROSS JOIN extents ON backend = name WHERE name = ?1",
                      VALUES(TEXT(backend)));
    return transaction_end(&transaction);
}

/* The backend of an extent of the column or object ?1, for a condition to follow. */
#define SELECT_BACKEND                                                                                                 \
    WITH_TREE "SELECT backend FROM placements CROSS JOIN extents ON id = extent CROSS JOIN backends ON name = backend" \
              " WHERE column IN owned AND "

void reach_require_synced(struct transaction *transaction, int64_t id)
{
    if (!sql_first(transaction, "SELECT 1 FROM backends WHERE NOT reachable(name)", NULL))
        return;

    sqlite3_stmt *unsynced = sql_first(
        transaction, SELECT_BACKEND "NOT reachable(name) AND NOT durable AND NOT volatile AND id > synced_through",
        VALUES(INTEGER(id)));
    if (unsynced)
        transaction_fail(transaction, SHORE_BAD_CONFIG,
                         "the source must first be synced, but has cells on the backend \"%s\", which this process "
                         "cannot reach",
                         field_text(unsynced, 0));
}

void reach_refuse_volatile(struct transaction *transaction, int64_t id)
{
    if (!sql_first(transaction, "SELECT 1 FROM backends WHERE volatile", NULL))
        return;

    sqlite3_stmt *found = sql_first(transaction, SELECT_BACKEND "volatile", VALUES(INTEGER(id)));
    if (found)
        transaction_fail(transaction, SHORE_UNSUPPORTED,
                         "the source has cells on the backend \"%s\", which is volatile; to make them durable, name "
                         "another \"backend\"",
                         field_text(found, 0));
}
