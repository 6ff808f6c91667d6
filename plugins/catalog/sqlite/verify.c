/* Serves `shore check`: lists the extents, names the cells that damage hits, and verifies the catalogue itself. */
#include <sys/param.h>

#include "attributes.h"
#include "callbacks.h"
#include "extents.h"
#include "schema.h"

enum {
    EXTENTS_AT_ONCE = 256
};

shore_status catalog_list_extents(void *instance, shore_arena *arena, int64_t after, shore_extent **extents,
                                  size_t *count)
{
    struct transaction transaction;

    *extents = NULL;
    *count = 0;
    transaction_read(&transaction, instance);
    sqlite3_stmt *row = sql_start(&transaction, SELECT_EXTENT "WHERE id > ?1 ORDER BY id LIMIT ?2",
                                  VALUES(INTEGER(after), INTEGER(EXTENTS_AT_ONCE)));
    while (sql_next(&transaction, row)) {
        shore_extent extent = extents_read(&transaction, arena, row);
        *extents = transaction_append(&transaction, arena, *extents, count, &extent, sizeof extent);
    }
    return transaction_end(&transaction);
}

/* The column's doid, name and snapshot; NULL if it is only a draft. */
static json_t *name_column(struct transaction *transaction, int64_t column)
{
    sqlite3_stmt *row = sql_first(
        transaction,
        "WITH RECURSIVE up (parent, top, rest) AS"
        " (SELECT parent, name, '' FROM objects WHERE id = (SELECT object FROM columns WHERE id = ?1) UNION ALL"
        "  SELECT objects.parent, name, '/' || top || rest FROM objects, up ON id = up.parent)"
        " SELECT iif(parent = ?2, top || rest, substr(rest, 2)), (SELECT name FROM columns WHERE id = ?1),"
        " iif(parent = ?3, top, NULL) FROM up WHERE parent IN (?2, ?3)",
        VALUES(INTEGER(column), INTEGER(ROOT_PRESENT), INTEGER(ROOT_SNAPSHOTS)));
    if (!row)
        return NULL;
    return transaction_need(transaction, json_pack("{s:s, s:s, s:s?}", "doid", field_text(row, 0), "column",
                                                   field_text(row, 1), "snapshot", field_text(row, 2)));
}

static int compare_extent(const void *id, const void *damage)
{
    int64_t one = *(const int64_t *)id;
    int64_t other = ((const shore_damage *)damage)->extent;

    return (one > other) - (one < other);
}

/* `row` has a placement's column, row, rows and skip, from its second field. */
static void explain_placement(struct transaction *transaction, sqlite3_stmt *row, const shore_damage *damage,
                              json_t *report)
{
    uint64_t skip = field_number(row, 4);
    uint64_t first = MAX(skip, damage->run.row);
    uint64_t end = MIN(skip + field_number(row, 3), damage->run.row + damage->run.rows);

    json_t *entry = first < end ? name_column(transaction, sqlite3_column_int64(row, 1)) : NULL;
    if (!entry)
        return;
    answer_add(transaction, entry, "row", json_integer((json_int_t)(field_number(row, 2) + first - skip)));
    answer_add(transaction, entry, "rows", json_integer((json_int_t)(end - first)));
    answer_add(transaction, entry, "error", transaction->host->text_to_json(damage->error));
    answer_add(transaction, report, NULL, entry);
}

shore_status catalog_explain(void *instance, const shore_damage *damage, size_t count, json_t *report)
{
    struct transaction transaction;

    transaction_read(&transaction, instance);
    sqlite3_stmt *row = sql_start(&transaction, "SELECT extent, column, row, rows, skip FROM placements", NULL);
    while (count > 0 && sql_next(&transaction, row)) {
        int64_t extent = sqlite3_column_int64(row, 0);
        const shore_damage *hit = bsearch(&extent, damage, count, sizeof *damage, compare_extent);
        if (hit)
            explain_placement(&transaction, row, hit, report);
    }
    return transaction_end(&transaction);
}

shore_status catalog_verify(void *instance)
{
    struct catalog *catalog = instance;
    struct transaction transaction;

    transaction_read(&transaction, catalog);
    sqlite3_stmt *finding = sql_first(&transaction, "PRAGMA integrity_check(1)", NULL);
    if (finding && strcmp(field_text(finding, 0), "ok") != 0)
        transaction_fail(&transaction, SHORE_DAMAGED, "the catalogue %s is damaged: %s", catalog->path,
                         field_text(finding, 0));

    if (sql_first(&transaction,
                  "SELECT 1 FROM (SELECT id, placed_rows AS rows FROM extents UNION ALL"
                  " SELECT extent, -rows FROM placements) GROUP BY id HAVING sum(rows) != 0",
                  NULL))
        transaction_fail(&transaction, SHORE_DAMAGED, "the extents and the placements in the catalogue %s disagree",
                         catalog->path);
    return transaction_end(&transaction);
}
