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

/* A new reference, or NULL if there is none. */
json_t *attributes_find(struct transaction *transaction, int64_t owner, const char *key);

#endif
