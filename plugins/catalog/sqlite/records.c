/* What a store keeps as a node of a cluster, and the rules that then hold for its top-level objects. */
#include "records.h"

#include "callbacks.h"
#include "schema.h"
#include "values.h"

void catalog_represent(void *instance)
{
    ((struct catalog *)instance)->represents = true;
}

shore_status catalog_read_records(void *instance, const char *kind, const char *name, json_t *records)
{
    struct transaction transaction;
    const struct value *values = name ? VALUES(TEXT(kind), TEXT(name)) : VALUES(TEXT(kind));

    transaction_read(&transaction, instance);
    sqlite3_stmt *row = sql_start(&transaction,
                                  name ? "SELECT name, value FROM records WHERE kind = ?1 AND name = ?2"
                                       : "SELECT name, value FROM records WHERE kind = ?1",
                                  values);
    while (sql_next(&transaction, row))
        answer_add(&transaction, records, field_text(row, 0), field_json(row, 1));
    return transaction_end(&transaction);
}

shore_status catalog_write_records(void *instance, const char *kind, json_t *records)
{
    struct transaction transaction;
    const char *name;
    json_t *value;

    transaction_write(&transaction, instance);
    transaction.durable = true;
    json_object_foreach(records, name, value) {
        if (json_is_null(value))
            sql_run(&transaction, "DELETE FROM records WHERE kind = ?1 AND name = ?2", VALUES(TEXT(kind), TEXT(name)));
        else
            sql_run(&transaction, "REPLACE INTO records VALUES (?1, ?2, ?3)",
                    VALUES(TEXT(kind), TEXT(name), TEXT(json_to_text(&transaction, value))));
    }
    return transaction_end(&transaction);
}

static bool is_node(struct transaction *transaction)
{
    return sql_first(transaction, "SELECT 1 FROM records WHERE kind = '" SHORE_NODE_RECORD "'", NULL);
}

void records_guard_parent(struct transaction *transaction, int64_t parent)
{
    if (parent == ROOT_PRESENT && !transaction->catalog->represents && is_node(transaction))
        transaction_fail(
            transaction, SHORE_DENIED,
            "the store is a node of a cluster, so a top-level object can be created only through its daemon");
}

void records_guard_partitioned(struct transaction *transaction, int64_t id)
{
    if (!transaction->catalog->represents &&
        sql_first(transaction,
                  "SELECT 1 FROM attributes, objects WHERE objects.id = ?1 AND owner = ?1"
                  " AND attributes.name = '" SHORE_PARTITION "'",
                  VALUES(INTEGER(id))))
        transaction_fail(transaction, SHORE_UNSUPPORTED, "the object is partitioned; use it through a daemon");
}

void records_note_departure(struct transaction *transaction, int64_t id, bool deleted)
{
    const struct value *values = VALUES(INTEGER(id));

    if (sql_integer(transaction, "SELECT parent FROM objects WHERE id = ?1", values) != ROOT_PRESENT ||
        !is_node(transaction))
        return;

    /* A peer may now take the name, so a power loss must not bring the object back. */
    transaction->durable = true;
    if (deleted)
        sql_run(transaction,
                "REPLACE INTO records SELECT '" SHORE_UNUSED_RECORD "', value ->> 'id', 'true' FROM attributes"
                " WHERE owner = ?1 AND name = '" SHORE_PARTITION "'",
                values);
}
