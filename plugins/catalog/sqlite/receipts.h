/* The record of changes that must not be made twice. */
#ifndef SHORE_SQLITE_RECEIPTS_H
#define SHORE_SQLITE_RECEIPTS_H

#include "transaction.h"

/* Whether the change was made before. If so, it sets the outcome. */
bool receipts_find(struct transaction *transaction, shore_receipt receipt, shore_outcome *outcome);
void receipts_add(struct transaction *transaction, shore_receipt receipt, uint64_t row);

bool receipts_any_old(struct transaction *transaction);
void receipts_forget_old(struct transaction *transaction);

#endif
