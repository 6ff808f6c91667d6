/* Removes what a user deletes. */
#include "attributes.h"
#include "callbacks.h"
#include "receipts.h"
#include "revision.h"
#include "tree.h"

shore_status catalog_remove(void *instance, const shore_name *name, json_t *expect, const char *revision,
                            shore_receipt receipt, bool durable, shore_outcome *outcome)
{
    struct transaction transaction;

    transaction_write(&transaction, instance);
    transaction.durable = durable;
    if (receipts_find(&transaction, receipt, outcome))
        return transaction_end(&transaction);

    if (!name->doid && !name->snapshot)
        transaction_fail(&transaction, SHORE_INVALID, "nothing is named");
    attributes_expect(&transaction, name, expect);
    int64_t id = names_find(&transaction, name, IF_ABSENT_FAIL);
    revision_expect(&transaction, id, revision);
    tree_delete(&transaction, id);
    receipts_add(&transaction, receipt, 0);
    return transaction_end(&transaction);
}
