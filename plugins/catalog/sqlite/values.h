/* JSON values on their way into and out of the catalogue. */
#ifndef SHORE_SQLITE_VALUES_H
#define SHORE_SQLITE_VALUES_H

#include "transaction.h"

/* Sets a key of a JSON object, or appends to an array if the key is NULL, and takes over the reference to `value`. */
void answer_add(struct transaction *transaction, json_t *container, const char *key, json_t *value);

/* The JSON value stored in a field. */
json_t *field_json(sqlite3_stmt *statement, int field);

/* A value as text that lasts as long as the transaction; NULL for NULL. */
const char *json_to_text(struct transaction *transaction, json_t *value);

#endif
