/* Who wrote each column, and from what. Changes that are alike share one entry, so few commits write a page for it. */
#ifndef SHORE_SQLITE_PROVENANCE_H
#define SHORE_SQLITE_PROVENANCE_H

#include "names.h"

/* `entry` may be NULL. */
void provenance_add(struct transaction *transaction, int64_t column, json_t *entry);

void provenance_note_landing(struct transaction *transaction, int64_t column, shore_landing landing, bool durable);

/* `to` has none yet. */
void provenance_copy(struct transaction *transaction, int64_t from, int64_t to);

/* Sets `provenance` and `last_put` in a query's answer. */
void provenance_describe(struct transaction *transaction, int64_t column, json_t *answer);

#endif
