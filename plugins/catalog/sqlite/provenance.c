/* Who wrote each column, and from what. */
#include "provenance.h"

#include "callbacks.h"
#include "values.h"

/* Besides a column's first. */
enum {
    LATEST_ENTRIES = 63
};

static void forget_oldest(struct transaction *transaction, int64_t column)
{
    const struct value *values = VALUES(INTEGER(column), INTEGER(LATEST_ENTRIES));

    if (sql_integer(transaction, "SELECT count(*) > ?2 FROM provenance WHERE column = ?1", values))
        sql_run(transaction,
                "DELETE FROM provenance WHERE column = ?1 AND entry IN (SELECT entry FROM provenance WHERE column = ?1"
                " AND sequence > (SELECT min(sequence) FROM provenance WHERE column = ?1)"
                " ORDER BY last DESC, sequence DESC LIMIT -1 OFFSET ?2)",
                values);
}

/* Most puts repeat an entry within its second, and so change nothing. */
void provenance_add(struct transaction *transaction, int64_t column, json_t *entry)
{
    if (!entry)
        return;

    const struct value *key = VALUES(INTEGER(column), TEXT(json_to_text(transaction, entry)));
    sqlite3_stmt *known =
        sql_first(transaction, "SELECT last < unixepoch() FROM provenance WHERE column = ?1 AND entry = ?2", key);
    if (known && field_number(known, 0)) {
        sql_run(transaction, "UPDATE provenance SET last = unixepoch() WHERE column = ?1 AND entry = ?2", key);
    } else if (!known) {
        sql_run(transaction, "INSERT INTO provenance VALUES (?1, ?2, ?3, unixepoch(), unixepoch())",
                VALUES(key[0], key[1], INTEGER(transaction_next_id(transaction))));
        forget_oldest(transaction, column);
    }
}

void provenance_note_landing(struct transaction *transaction, int64_t column, shore_landing landing, bool durable)
{
    if (landing.backend)
        sql_run(transaction,
                "UPDATE columns SET last_put = json_object('bytes', ?2, 'ack', ?3, 'backend', ?4, 'reason', ?5)"
                " WHERE id = ?1",
                VALUES(INTEGER(column), INTEGER(landing.size), TEXT(durable ? "durable" : "committed"),
                       TEXT(landing.backend), TEXT(landing.reason)));
}

void provenance_copy(struct transaction *transaction, int64_t from, int64_t to)
{
    sql_run(transaction,
            "INSERT INTO provenance SELECT ?2, entry, sequence, first, last FROM provenance WHERE column = ?1",
            VALUES(INTEGER(from), INTEGER(to)));
}

void provenance_describe(struct transaction *transaction, int64_t column, json_t *answer)
{
    const struct value *values = VALUES(INTEGER(column));
    json_t *entries = json_array();

    sqlite3_stmt *row =
        sql_start(transaction, "SELECT entry, first, last FROM provenance WHERE column = ?1 ORDER BY sequence", values);
    while (sql_next(transaction, row)) {
        json_t *entry = field_json(row, 0);
        answer_add(transaction, entry, "first", json_integer(sqlite3_column_int64(row, 1)));
        answer_add(transaction, entry, "last", json_integer(sqlite3_column_int64(row, 2)));
        answer_add(transaction, entries, NULL, entry);
    }
    answer_add(transaction, answer, "provenance", entries);

    row = sql_first(transaction, "SELECT last_put FROM columns WHERE id = ?1 AND last_put NOTNULL", values);
    if (row)
        answer_add(transaction, answer, "last_put", field_json(row, 0));
}

shore_status catalog_list_recent(void *instance, shore_arena *arena, size_t most, shore_name **names, size_t *count)
{
    struct transaction transaction;
    shore_name name;

    *names = NULL;
    *count = 0;
    transaction_read(&transaction, instance);
    sqlite3_stmt *row = sql_start(
        &transaction, "SELECT column FROM provenance GROUP BY column ORDER BY max(last) DESC, column DESC", NULL);
    while (*count < most && sql_next(&transaction, row)) {
        if (names_of_column(&transaction, arena, sqlite3_column_int64(row, 0), &name) && !name.snapshot)
            *names = transaction_append(&transaction, arena, *names, count, &name, sizeof name);
    }
    return transaction_end(&transaction);
}
