/* Serves the compactor: which column is next, a bounded window onto it, and the exchange of its placements. */
#include <sys/param.h>

#include "callbacks.h"
#include "extents.h"
#include "growth.h"
#include "loans.h"
#include "schema.h"

enum {
    WINDOW_PLACEMENTS = 4096
};

shore_status catalog_lock_maintenance(void *instance, bool wait)
{
    return locks_take_maintenance(&((struct catalog *)instance)->locks, wait);
}

void catalog_unlock_maintenance(void *instance)
{
    locks_drop_maintenance(&((struct catalog *)instance)->locks);
}

static int64_t find_next(struct transaction *transaction, int64_t after, bool all)
{
    return sql_integer(transaction,
                       all ? "SELECT id FROM columns WHERE id > ?1 ORDER BY id"
                           : "SELECT id FROM columns INDEXED BY due_columns WHERE due AND id > ?1 ORDER BY id",
                       VALUES(INTEGER(after)));
}

shore_status catalog_next_visit(void *instance, shore_arena *arena, bool all, shore_visit *visit)
{
    struct transaction transaction;

    transaction_read(&transaction, instance);
    bool any = find_next(&transaction, visit->column.id, all);
    shore_status status = transaction_end(&transaction);
    if (status != SHORE_OK || !any) {
        *visit = (shore_visit){0};
        return status;
    }

    /* The counts start again now, so that what happens during the visit counts towards the next. */
    transaction_write(&transaction, instance);
    int64_t id = find_next(&transaction, visit->column.id, all);
    sql_run(&transaction,
            "UPDATE columns SET cursor = 0, due = 1, overwritten = 0, fragments = 0 WHERE id = ?1 AND (cursor ISNULL "
            "OR ?2)",
            VALUES(INTEGER(id), INTEGER(all)));
    struct column column = names_column_by_id(&transaction, arena, id);
    uint64_t cursor =
        (uint64_t)sql_integer(&transaction, "SELECT cursor FROM columns WHERE id = ?1", VALUES(INTEGER(id)));
    *visit = cursor ? (shore_visit){column.public, cursor, column.kept_placements, column.kept_bytes}
                    : (shore_visit){column.public};
    return transaction_end(&transaction);
}

shore_status catalog_save_visit(void *instance, const shore_visit *visit)
{
    struct transaction transaction;

    transaction_write(&transaction, instance);
    struct column column = names_column_by_id(&transaction, &transaction.scratch, visit->column.id);
    column.kept_placements = visit->kept_placements;
    column.kept_bytes = visit->kept_bytes;
    sql_run(&transaction,
            "UPDATE columns SET cursor = nullif(?2, -1), kept_placements = ?3, kept_bytes = ?4, due = ?5 WHERE id = ?1",
            VALUES(INTEGER(visit->column.id), INTEGER(visit->row), INTEGER(visit->kept_placements),
                   INTEGER(visit->kept_bytes), INTEGER(visit->row != SHORE_ALL_ROWS || growth_is_due(&column))));
    return transaction_end(&transaction);
}

/* The row before which only a few thousand placements of each level start, from `row` on. */
static uint64_t window_end(struct transaction *transaction, const struct column *column, uint64_t row)
{
    uint64_t end = (uint64_t)sql_integer(
        transaction,
        "SELECT min((SELECT row FROM placements WHERE column = ?1 AND placements.level = levels.level AND row >= ?3"
        " ORDER BY row LIMIT 1 OFFSET ?4) + 1) FROM levels WHERE (?2 >> level) & 1",
        VALUES(INTEGER(column->public.id), INTEGER(column->levels), INTEGER(row), INTEGER(WINDOW_PLACEMENTS)));

    return end ? end : SHORE_ROW_LIMIT;
}

static bool is_published(struct transaction *transaction, int64_t object)
{
    return sql_first(transaction,
                     "WITH RECURSIVE up (parent, name) AS (SELECT parent, name FROM objects WHERE id = ?1 UNION ALL"
                     " SELECT objects.parent, objects.name FROM objects, up ON id = up.parent)"
                     " SELECT 1 FROM up WHERE parent = ?2 AND name GLOB '" SHORE_PUBLISHED "*'",
                     VALUES(INTEGER(object), INTEGER(ROOT_SNAPSHOTS)));
}

shore_status catalog_window(void *instance, shore_arena *arena, int64_t id, shore_run *window, shore_view *view)
{
    struct transaction transaction;

    transaction_read(&transaction, instance);
    struct column column = names_column_by_id(&transaction, arena, id);
    if (!column.public.id)
        transaction_fail(&transaction, SHORE_NOT_FOUND, "the column has been deleted");
    if (is_published(&transaction, column.object))
        transaction_fail(&transaction, SHORE_NOT_FOUND, "a published file points into the column");
    if (window->rows == SHORE_ALL_ROWS)
        window->rows = window_end(&transaction, &column, window->row) - window->row;

    uint64_t end =
        (uint64_t)sql_integer(&transaction, "SELECT max(row + rows)" FROM_PLACEMENTS_IN_ROWS " AND row >= ?3",
                              VALUES(ROWS_OF(&column, *window)));
    extents_view(&transaction, arena, &column, (shore_run){window->row, MAX(end, window->row) - window->row}, view);
    return transaction_end(&transaction);
}

shore_status catalog_replace(void *instance, int64_t id, const shore_written *added, const shore_placement *dropped,
                             size_t count)
{
    struct transaction transaction;

    transaction_write(&transaction, instance);
    struct column column = names_column_by_id(&transaction, &transaction.scratch, id);
    if (!column.public.id)
        transaction_fail(&transaction, SHORE_NOT_FOUND, "the column has been deleted");
    if (sql_integer(&transaction, "SELECT cursor ISNULL FROM columns WHERE id = ?1", VALUES(INTEGER(id))))
        transaction_fail(&transaction, SHORE_NOT_FOUND, "the column's rows have been renumbered");

    loans_end(&transaction, id);
    extents_insert(&transaction, &column, added, 0);
    sql_run(&transaction, "UPDATE columns SET levels = ?2 WHERE id = ?1", VALUES(INTEGER(id), INTEGER(column.levels)));
    for (size_t i = 0; i < count; i++)
        extents_unplace(&transaction, id, &dropped[i]);
    return transaction_end(&transaction);
}
