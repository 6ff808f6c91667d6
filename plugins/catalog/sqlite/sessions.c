/* Sessions, each of which lasts while its lock is held, and the removal of what they leave. */
#include "callbacks.h"
#include "receipts.h"
#include "schema.h"
#include "tree.h"

shore_status catalog_begin_session(void *instance, uint64_t *session)
{
    return locks_take_token(&((struct catalog *)instance)->locks, session);
}

void catalog_end_session(void *instance, uint64_t session)
{
    locks_drop(&((struct catalog *)instance)->locks, session);
}

/* The object of a session that is over, or 0. */
static int64_t find_ended_session(struct transaction *transaction)
{
    sqlite3_stmt *row = sql_start(transaction, "SELECT id, CAST(name AS INT) FROM objects WHERE parent = ?1",
                                  VALUES(INTEGER(ROOT_SESSIONS)));

    while (sql_next(transaction, row)) {
        if (!locks_held(&transaction->catalog->locks, field_number(row, 1), 1))
            return sqlite3_column_int64(row, 0);
    }
    return 0;
}

shore_status catalog_expire(void *instance)
{
    struct transaction transaction;

    transaction_read(&transaction, instance);
    bool any = find_ended_session(&transaction) || receipts_any_old(&transaction);
    shore_status status = transaction_end(&transaction);
    if (status != SHORE_OK || !any)
        return status;

    transaction_write(&transaction, instance);
    for (int64_t session; (session = find_ended_session(&transaction));)
        tree_delete(&transaction, session);
    receipts_forget_old(&transaction);
    return transaction_end(&transaction);
}
