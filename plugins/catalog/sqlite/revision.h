/* A short text that changes with anything in a column, or in and below an object. */
#ifndef SHORE_SQLITE_REVISION_H
#define SHORE_SQLITE_REVISION_H

#include "transaction.h"

/* Fails with SHORE_CHANGED unless it is this one, or that is NULL. */
void revision_expect(struct transaction *transaction, int64_t id, const char *expected);

#endif
