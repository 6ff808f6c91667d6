/* Removes what a user deletes, and what has expired. */
#include "callbacks.h"
#include "schema.h"
#include "tree.h"

#define OLD_REQUESTS "FROM requests WHERE time < unixepoch() - 86400"

shore_status catalog_remove(void *instance, const shore_name *name, bool durable)
{
    struct transaction transaction;

    transaction_write(&transaction, instance);
    transaction.durable = durable;
    if (!name->doid && !name->snapshot)
        transaction_fail(&transaction, SHORE_INVALID, "nothing is named");
    tree_delete(&transaction, names_find(&transaction, name, IF_ABSENT_FAIL));
    return transaction_end(&transaction);
}

/* The object of a session that is over, or 0. */
static int64_t find_ended_session(struct transaction *transaction, bool own)
{
    const struct catalog *catalog = transaction->catalog;

    sqlite3_stmt *row = sql_start(transaction, "SELECT id, CAST(name AS INT) FROM objects WHERE parent = ?1",
                                  VALUES(INTEGER(ROOT_SESSIONS)));
    while (sql_next(transaction, row)) {
        uint64_t session = field_number(row, 1);
        if (session == catalog->session ? own : !locks_held(&catalog->locks, session, 1))
            return sqlite3_column_int64(row, 0);
    }
    return 0;
}

shore_status catalog_expire(void *instance, bool own)
{
    struct transaction transaction;

    transaction_read(&transaction, instance);
    bool any = find_ended_session(&transaction, own) || sql_first(&transaction, "SELECT 1 " OLD_REQUESTS, NULL);
    shore_status status = transaction_end(&transaction);
    if (status != SHORE_OK || !any)
        return status;

    transaction_write(&transaction, instance);
    for (int64_t session; (session = find_ended_session(&transaction, own));)
        tree_delete(&transaction, session);
    sql_run(&transaction, "DELETE " OLD_REQUESTS, NULL);
    return transaction_end(&transaction);
}
