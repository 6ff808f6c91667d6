/* The record of changes that must not be made twice. A client that counts its changes needs only one row here. */
#include "receipts.h"

#include "callbacks.h"

#define OLD_RECEIPTS "FROM receipts WHERE hour < unixepoch() / 3600 - 24"

bool receipts_find(struct transaction *transaction, shore_receipt receipt, shore_outcome *outcome)
{
    if (!receipt.id)
        return false;

    sqlite3_stmt *earlier = sql_first(transaction, "SELECT row FROM receipts WHERE id = ?1 AND serial >= ?2",
                                      VALUES(TEXT(receipt.id), INTEGER(receipt.serial)));
    if (earlier)
        *outcome = (shore_outcome){.row = field_number(earlier, 0), .repeated = true};
    return earlier != NULL;
}

shore_status catalog_recall(void *instance, shore_receipt receipt, shore_outcome *outcome)
{
    struct transaction transaction;

    transaction_read(&transaction, instance);
    receipts_find(&transaction, receipt, outcome);
    return transaction_end(&transaction);
}

/* The index by hour is left alone if it can be, since every page that changes is written out. */
void receipts_add(struct transaction *transaction, shore_receipt receipt, uint64_t row)
{
    const struct value *values = VALUES(TEXT(receipt.id), INTEGER(receipt.serial), INTEGER(row));

    if (receipt.id &&
        !sql_run(transaction, "UPDATE receipts SET serial = ?2, row = ?3 WHERE id = ?1 AND hour = unixepoch() / 3600",
                 values))
        sql_run(transaction, "REPLACE INTO receipts VALUES (?1, ?2, ?3, unixepoch() / 3600)", values);
}

bool receipts_any_old(struct transaction *transaction)
{
    return sql_first(transaction, "SELECT 1 " OLD_RECEIPTS, NULL);
}

void receipts_forget_old(struct transaction *transaction)
{
    sql_run(transaction, "DELETE " OLD_RECEIPTS, NULL);
}
