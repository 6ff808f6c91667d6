/* Finds and removes objects that have not been written for long. */
#include "callbacks.h"
#include "schema.h"
#include "tree.h"

/* When the object `tree.id` was made, moved or given rows, or had a column written. */
#define TOUCHED                                                     \
    "max((SELECT created FROM objects WHERE id = tree.id), ifnull(" \
    "(SELECT max(last) FROM columns CROSS JOIN provenance ON column = id WHERE object = tree.id), 0))"

shore_status catalog_list_idle(void *instance, shore_arena *arena, const char *prefix, uint64_t seconds,
                               const char ***doids, size_t *count)
{
    struct transaction transaction;

    *doids = NULL;
    *count = 0;
    transaction_read(&transaction, instance);
    sqlite3_stmt *row = sql_start(
        &transaction,
        "WITH RECURSIVE tree (id, path, top) AS (VALUES (?1, '', NULL) UNION ALL"
        " SELECT objects.id, path || name || '/', ifnull(top, iif(covers(?2, path || name), path || name, NULL))"
        " FROM tree CROSS JOIN objects ON parent = tree.id WHERE name != '')"
        " SELECT top FROM tree WHERE top NOTNULL GROUP BY top HAVING max(" TOUCHED ") < unixepoch() - ?3",
        VALUES(INTEGER(ROOT_PRESENT), TEXT(prefix), INTEGER(seconds)));
    while (sql_next(&transaction, row)) {
        const char *doid = field_copy(&transaction, arena, row, 0);
        *doids = transaction_append(&transaction, arena, (void *)*doids, count, (const void *)&doid, sizeof doid);
    }
    return transaction_end(&transaction);
}

shore_status catalog_remove_idle(void *instance, const char *doid, uint64_t seconds)
{
    struct transaction transaction;

    transaction_write(&transaction, instance);
    int64_t id = names_find(&transaction, &(shore_name){doid}, IF_ABSENT_FAIL);
    if (sql_first(&transaction, WITH_TREE "SELECT 1 FROM tree WHERE " TOUCHED " >= unixepoch() - ?2",
                  VALUES(INTEGER(id), INTEGER(seconds))))
        transaction_fail(&transaction, SHORE_CHANGED, "it has been written meanwhile");
    tree_delete(&transaction, id);
    return transaction_end(&transaction);
}
