/* A short text that changes with anything in a column, or in and below an object. It is a digest of their records, so
 * that no commit pays for it. */
#include "revision.h"

#include <inttypes.h>
#include <xxhash.h>

#include "callbacks.h"
#include "tree.h"
#include "values.h"

typedef struct {
    char text[17];
} revision_text;

/* Every put gives its placements the highest sequence numbers so far, and a removal of rows lowers their sums.
 * Its own name does not count, so a revision survives a move. */
static revision_text revision_of(struct transaction *transaction, int64_t id)
{
    revision_text revision;
    uint64_t hash = 0;

    sqlite3_stmt *row = sql_start(
        transaction,
        WITH_TREE
        "SELECT json_array(id, iif(id = ?1, 0, parent || '/' || name), reserved) FROM objects WHERE id IN tree"
        " UNION ALL SELECT json_array(id, iif(id = ?1, 0, object || '/' || name), dimensions, on_put, on_get, rows,"
        " (SELECT "
        "json_array(max(sequence),"
        "  total(row), total(placements.rows)) FROM placements WHERE column = id)) FROM columns WHERE id IN owned"
        " UNION ALL SELECT json_array(owner, name, value, type) FROM attributes"
        "  WHERE owner IN (SELECT id FROM tree UNION SELECT id FROM owned)",
        VALUES(INTEGER(id)));
    while (sql_next(transaction, row)) {
        const char *record = transaction_need(transaction, (void *)field_text(row, 0));
        hash += record ? XXH3_64bits(record, strlen(record)) : 0;
    }
    snprintf(revision.text, sizeof revision.text, "%016" PRIx64, hash);
    return revision;
}

void revision_expect(struct transaction *transaction, int64_t id, const char *expected)
{
    if (expected && strcmp(revision_of(transaction, id).text, expected) != 0)
        transaction_fail(transaction, SHORE_CHANGED, "it has changed since the revision %s", expected);
}

shore_status catalog_describe_revision(void *instance, const shore_name *name, json_t *reply)
{
    struct transaction transaction;

    transaction_read(&transaction, instance);
    int64_t id = names_find(&transaction, name, IF_ABSENT_FAIL);
    answer_add(&transaction, reply, "revision", json_string(revision_of(&transaction, id).text));
    return transaction_end(&transaction);
}
