/* Serves `shore check`: lists the extents, names the cells that damage hits, and verifies the catalogue itself. */
#include <sys/param.h>

#include "callbacks.h"
#include "extents.h"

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
    sqlite3_stmt *row = sql_start(&transaction, SELECT_EXTENT "WHERE id > ?1 AND original ISNULL ORDER BY id LIMIT ?2",
                                  VALUES(INTEGER(after), INTEGER(EXTENTS_AT_ONCE)));
    while (sql_next(&transaction, row)) {
        shore_extent extent = extents_read(&transaction, arena, row);
        *extents = transaction_append(&transaction, arena, *extents, count, &extent, sizeof extent);
    }
    return transaction_end(&transaction);
}

/* The first entry that is not for an earlier extent. */
static const shore_damage *seek_extent(const shore_damage *first, const shore_damage *end, int64_t extent)
{
    while (first < end) {
        const shore_damage *middle = first + (end - first) / 2;
        if (middle->extent < extent)
            first = middle + 1;
        else
            end = middle;
    }
    return first;
}

shore_status catalog_locate(void *instance, shore_arena *arena, const shore_damage *damage, size_t count,
                            shore_hit **hits, size_t *hit_count)
{
    const shore_damage *last = damage + count;
    struct transaction transaction;

    *hits = NULL;
    *hit_count = 0;
    transaction_read(&transaction, instance);
    sqlite3_stmt *row =
        sql_start(&transaction, "SELECT extent, column, row, rows, skip, sequence FROM placements", NULL);
    while (sql_next(&transaction, row)) {
        int64_t extent = sqlite3_column_int64(row, 0);
        uint64_t skip = field_number(row, 4);

        for (const shore_damage *at = seek_extent(damage, last, extent); at < last && at->extent == extent; at++) {
            uint64_t first = MAX(skip, at->run.row);
            uint64_t end = MIN(skip + field_number(row, 3), at->run.row + at->run.rows);
            shore_hit hit = {at, {0}, {field_number(row, 2) + first - skip, end - first}, field_number(row, 5)};

            if (first < end && names_of_column(&transaction, arena, sqlite3_column_int64(row, 1), &hit.name))
                *hits = transaction_append(&transaction, arena, *hits, hit_count, &hit, sizeof hit);
        }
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
                  "SELECT 1 FROM (SELECT id, placed_rows AS rows FROM extents WHERE original ISNULL UNION ALL"
                  " SELECT extent, -rows FROM placements) GROUP BY id HAVING sum(rows) != 0",
                  NULL))
        transaction_fail(&transaction, SHORE_DAMAGED, "the extents and the placements in the catalogue %s disagree",
                         catalog->path);
    return transaction_end(&transaction);
}
