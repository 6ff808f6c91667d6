/* The attributes of objects and columns. */
#include "attributes.h"

#include "values.h"

void attributes_merge(struct transaction *transaction, int64_t owner, json_t *values, json_t *types, json_t *removed)
{
    const char *name;
    json_t *value;
    size_t index;

    json_array_foreach(removed, index, value) {
        sql_run(transaction, "DELETE FROM attributes WHERE owner = ?1 AND name = ?2",
                VALUES(INTEGER(owner), TEXT(json_string_value(value))));
    }
    json_object_foreach(values, name, value) {
        sql_run(transaction,
                "INSERT INTO attributes VALUES (NULL, ?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE SET value = ?3, type = ?4",
                VALUES(INTEGER(owner), TEXT(name), TEXT(json_to_text(transaction, value)),
                       TEXT(json_to_text(transaction, json_object_get(types, name)))));
    }
}

json_t *attributes_find(struct transaction *transaction, int64_t owner, const char *key)
{
    sqlite3_stmt *row = sql_first(transaction, "SELECT value FROM attributes WHERE owner = ?1 AND name = ?2",
                                  VALUES(INTEGER(owner), TEXT(key)));

    return row ? transaction_need(transaction, field_json(row, 0)) : NULL;
}

void attributes_expect(struct transaction *transaction, const shore_name *name, json_t *expect)
{
    int64_t object = expect ? names_object(transaction, name, IF_ABSENT_ZERO) : 0;
    const char *key;
    json_t *expected;

    json_object_foreach(expect, key, expected) {
        json_auto_t *found = attributes_find(transaction, object, key);

        if (json_equal(found ? found : json_null(), expected))
            continue;
        if (found)
            transaction_fail(transaction, SHORE_CHANGED, "the attribute \"%s\" of the object is not as expected", key);
        else
            transaction_fail(transaction, SHORE_CHANGED, "the attribute \"%s\" is expected, but %s", key,
                             object ? "the object lacks it" : "there is no such object");
    }
}

void attributes_copy(struct transaction *transaction, int64_t from, int64_t to)
{
    sql_run(transaction,
            "INSERT INTO attributes SELECT NULL, ?2, name, value, type FROM attributes WHERE owner = ?1 ORDER BY rowid",
            VALUES(INTEGER(from), INTEGER(to)));
}

void attributes_describe(struct transaction *transaction, int64_t owner, json_t *answer)
{
    json_t *values = json_object();
    json_t *types = json_object();

    sqlite3_stmt *row =
        sql_start(transaction, "SELECT name, value, type FROM attributes WHERE owner = ?1 ORDER BY rowid",
                  VALUES(INTEGER(owner)));
    while (sql_next(transaction, row)) {
        answer_add(transaction, values, field_text(row, 0), field_json(row, 1));
        if (field_text(row, 2))
            answer_add(transaction, types, field_text(row, 0), field_json(row, 2));
    }
    answer_add(transaction, answer, "attributes", values);
    answer_add(transaction, answer, "attribute_types", types);
}
