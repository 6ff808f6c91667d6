/* The backends that an instance can reach. Processes of one store may differ in that, so each backend has its own
 * record of what is synced and verified. */
#include "reach.h"

#include <errno.h>
#include <sys/stat.h>

#include "callbacks.h"
#include "tree.h"

shore_status catalog_reach_backend(void *instance, const char *backend, bool reachable)
{
    struct catalog *catalog = instance;

    pthread_mutex_lock(&catalog->reach_mutex);
    json_object_del(catalog->reachable, backend);
    int failed = reachable && json_object_set_new(catalog->reachable, backend, json_true());
    pthread_mutex_unlock(&catalog->reach_mutex);
    return failed ? catalog->host->fail(SHORE_NO_MEMORY, "out of memory") : SHORE_OK;
}

/* Cells on a server are those of one directory, and not of its copies. With a journal it is the other way round: any
 * directory has those on a server, and only one has the local ones. */
static bool needs_home(const struct catalog *catalog, shore_backend_kind kind)
{
    return kind == (catalog->journal ? SHORE_BACKEND_LOCAL : SHORE_BACKEND_REMOTE);
}

static void refuse_stranger(struct transaction *transaction, const char *home)
{
    if (transaction->catalog->journal)
        transaction_fail(transaction, SHORE_IO, "its cells are in the store at %s, where an earlier owner put them",
                         home);
    else
        transaction_fail(
            transaction, SHORE_BAD_CONFIG,
            "its cells belong to the store at %s, and a copy of that must not use them. If this is that store, "
            "moved or restored, open it once with \"catalog\": {\"plugin\": \"sqlite\", \"moved_from\": \"%s\"}",
            home, home);
}

/* Whether the record is as it should be. *keeps says that a new one is to keep its identity. */
static bool is_recorded(struct transaction *transaction, const struct value *values, shore_identity *identity,
                        bool *keeps)
{
    const char *moved_from = transaction->catalog->moved_from;

    sqlite3_stmt *row =
        sql_first(transaction,
                  "SELECT identity, volatile = ?2, ?3 ISNULL OR home ISNULL OR home = ?3 AND home_inode = ?4,"
                  " home IS ?3, home FROM backends WHERE name = ?1",
                  values);
    *keeps = row && field_number(row, 2);
    if (!row)
        return false;
    snprintf(identity->text, sizeof identity->text, "%s", field_text(row, 0));
    if (*keeps)
        return field_number(row, 1) && field_number(row, 3);

    *keeps = moved_from && strcmp(field_text(row, 4), moved_from) == 0;
    if (!*keeps &&
        sql_first(transaction,
                  "SELECT 1 FROM extents WHERE backend = ?1 UNION ALL SELECT 1 FROM garbage WHERE backend = ?1",
                  VALUES(values[0])))
        refuse_stranger(transaction, field_text(row, 4));
    return false;
}

shore_status catalog_add_backend(void *instance, const char *backend, shore_backend_kind kind, shore_identity *identity)
{
    struct catalog *catalog = instance;
    const char *home = needs_home(catalog, kind) ? catalog->host->store : NULL;
    struct transaction transaction;
    struct stat directory = {0};
    bool keeps;

    if (home && stat(home, &directory) != 0)
        return catalog->host->fail_errno(errno, "cannot look at %s", home);
    const struct value *values =
        VALUES(TEXT(backend), INTEGER(kind == SHORE_BACKEND_VOLATILE), TEXT(home), INTEGER(directory.st_ino));

    transaction_read(&transaction, catalog);
    bool recorded = is_recorded(&transaction, values, identity, &keeps);
    shore_status status = transaction_end(&transaction);
    if (status != SHORE_OK || recorded)
        return status;

    transaction_write(&transaction, catalog);
    if (!is_recorded(&transaction, values, identity, &keeps)) {
        if (!keeps)
            snprintf(identity->text, sizeof identity->text, "%08x%08x", arc4random(), arc4random());
        sql_run(&transaction,
                "INSERT INTO backends SELECT ?1, sequence, 1, ?2, ?5, ?3, ?4, NULL, NULL FROM state WHERE true"
                " ON CONFLICT DO UPDATE SET volatile = ?2, identity = ?5, home = ?3, home_inode = ?4",
                VALUES(values[0], values[1], values[2], values[3], TEXT(identity->text)));
    }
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
