/* The attributes of objects and columns, which draw their ids from one sequence. */
#ifndef SHORE_SQLITE_ATTRIBUTES_H
#define SHORE_SQLITE_ATTRIBUTES_H

#include "names.h"

/* Any of the three may be NULL. */
void attributes_merge(struct transaction *transaction, int64_t owner, json_t *values, json_t *types, json_t *removed);

/* Fails the transaction unless the name's object, its column aside, is as expected. `expect` may be NULL. */
void attributes_expect(struct transaction *transaction, const shore_name *name, json_t *expect);

void attributes_copy(struct transaction *transaction, int64_t from, int64_t to);

/* Sets `attributes` and `attribute_types` in a query's answer. */
void attributes_describe(struct transaction *transaction, int64_t owner, json_t *answer);

/* Sets a key of a JSON object, or appends to an array if the key is NULL, and takes over the reference to `value`. */
void answer_add(struct transaction *transaction, json_t *container, const char *key, json_t *value);

/* The JSON value stored in a field. */
json_t *field_json(sqlite3_stmt *statement, int field);

/* A value as text that lasts as long as the transaction; NULL for NULL. */
const char *json_to_text(struct transaction *transaction, json_t *value);

/* A new reference, or NULL if there is none. */
json_t *attributes_find(struct transaction *transaction, int64_t owner, const char *key);

#endif
