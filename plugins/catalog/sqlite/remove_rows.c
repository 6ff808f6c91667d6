/* Removes rows from every column of an object, and closes up the later ones. Only placements change. */
#include <sys/param.h>

#include "attributes.h"
#include "callbacks.h"
#include "extents.h"
#include "growth.h"
#include "loans.h"
#include "receipts.h"
#include "records.h"

struct renumbering {
    struct transaction *transaction;
    const shore_run *ranges;
    size_t count;
    uint64_t *removed; /* the rows in the ranges before each one, and then in all */
};

/* The first range that ends after the row, or the count. */
static size_t seek_range(const struct renumbering *renumbering, uint64_t row)
{
    size_t first = 0;

    for (size_t end = renumbering->count; first < end;) {
        size_t middle = first + (end - first) / 2;
        if (renumbering->ranges[middle].row + renumbering->ranges[middle].rows <= row)
            first = middle + 1;
        else
            end = middle;
    }
    return first;
}

/* How many of the rows before this one stay, which is its new number if it stays too. */
static uint64_t renumber(const struct renumbering *renumbering, uint64_t row)
{
    size_t next = seek_range(renumbering, row);

    return (next < renumbering->count ? MIN(row, renumbering->ranges[next].row) : row) - renumbering->removed[next];
}

/* Places what stays of a placement, at its old depth. */
static void place_pieces(const struct renumbering *renumbering, struct column *column, const struct placed *old,
                         uint64_t row_size)
{
    uint64_t end = old->run.row + old->run.rows;

    for (uint64_t row = old->run.row, next = seek_range(renumbering, row); row < end; next++) {
        shore_run range = next < renumbering->count ? renumbering->ranges[next] : (shore_run){end};

        if (row < range.row) {
            shore_run run = {row - renumbering->removed[next], MIN(range.row, end) - row};
            extents_place(renumbering->transaction, column,
                          (struct placed){old->extent, run, old->skip + row - old->run.row, old->sequence});
            if (run.rows < old->run.rows)
                growth_count_piece(column, run.rows * row_size);
        }
        row = range.row + range.rows;
    }
}

static void place_again(const struct renumbering *renumbering, struct column *column, const struct placed *old)
{
    struct transaction *transaction = renumbering->transaction;
    uint64_t kept = renumber(renumbering, old->run.row + old->run.rows) - renumber(renumbering, old->run.row);
    uint64_t row_size = 0;

    if (kept < old->run.rows) {
        row_size = (uint64_t)sql_integer(transaction, "SELECT raw_size / rows FROM extents WHERE id = ?1",
                                         VALUES(INTEGER(old->extent)));
        growth_count_dead(column, (old->run.rows - kept) * row_size);
        extents_add_placed_rows(transaction, old->extent, -(int64_t)(old->run.rows - kept));
    }
    place_pieces(renumbering, column, old, row_size);
}

/* All are taken out before any goes back, since a new key may be the old one of another. */
static void move_placements(const struct renumbering *renumbering, struct column *column)
{
    struct transaction *transaction = renumbering->transaction;
    uint64_t first = renumbering->ranges[0].row;
    shore_run later = {first, SHORE_ROW_LIMIT - first};
    const struct value *values = VALUES(ROWS_OF(column, later));
    shore_arena arena = {0};
    size_t count = 0;

    size_t total = (size_t)sql_integer(transaction, "SELECT count(*)" FROM_PLACEMENTS_IN_ROWS, values);
    struct placed *old = transaction_need(transaction, transaction->host->allocate(&arena, total * sizeof *old));

    sqlite3_stmt *row =
        sql_start(transaction, "SELECT extent, row, rows, skip, sequence" FROM_PLACEMENTS_IN_ROWS, values);
    while (count < total && sql_next(transaction, row)) {
        old[count++] = (struct placed){sqlite3_column_int64(row, 0),
                                       {field_number(row, 1), field_number(row, 2)},
                                       field_number(row, 3),
                                       field_number(row, 4)};
    }
    extents_take_out(transaction, column, first);

    for (size_t i = 0; i < count && transaction_ok(transaction); i++)
        place_again(renumbering, column, &old[i]);
    transaction->host->clear(&arena);
}

/* If the last row goes, a gap before it goes too. Cells of no elements have no placements to tell. */
static uint64_t new_length(const struct renumbering *renumbering, const struct column *column)
{
    const shore_layout *layout = &column->public.layout;
    uint64_t rows = renumber(renumbering, column->public.rows);
    shore_range cell[SHORE_MAX_DIMS];

    shore_whole_box(layout, cell);
    if (renumber(renumbering, column->public.rows - 1) < rows || shore_box_elements(cell, layout->ndim) == 0)
        return rows;
    return (uint64_t)sql_integer(renumbering->transaction, "SELECT max(row + rows) FROM placements WHERE column = ?1",
                                 VALUES(INTEGER(column->public.id)));
}

static shore_urgency renumber_column(const struct renumbering *renumbering, int64_t id)
{
    struct transaction *transaction = renumbering->transaction;
    struct column column = names_column_by_id(transaction, &transaction->scratch, id);

    if (column.public.rows <= renumbering->ranges[0].row)
        return SHORE_MAINTAIN_LATER;

    loans_end(transaction, id);
    move_placements(renumbering, &column);
    column.public.rows = new_length(renumbering, &column);

    /* With no cursor, a visit that is under way can replace nothing, and the next one starts from the first row. */
    sql_run(transaction, "UPDATE columns SET cursor = NULL WHERE id = ?1", VALUES(INTEGER(id)));
    return growth_save(transaction, &column);
}

/* The record of dropped puts names the rows that `check` tells the user to look at. */
static void renumber_dropped(const struct renumbering *renumbering, const char *doid)
{
    struct transaction *transaction = renumbering->transaction;

    sqlite3_stmt *row =
        sql_start(transaction, "SELECT rowid, row, row + rows FROM dropped WHERE doid = ?1 AND snapshot ISNULL",
                  VALUES(TEXT(doid)));
    while (sql_next(transaction, row)) {
        uint64_t first = renumber(renumbering, field_number(row, 1));
        uint64_t end = renumber(renumbering, field_number(row, 2));

        sql_run(transaction, "UPDATE dropped SET row = ?2, rows = ?3 WHERE rowid = ?1",
                VALUES(INTEGER(field_number(row, 0)), INTEGER(first), INTEGER(end - first)));
    }
    sql_run(transaction, "DELETE FROM dropped WHERE rows = 0", NULL);
}

static void renumber_object(struct transaction *transaction, const shore_row_removal *removal, int64_t object,
                            shore_outcome *outcome)
{
    uint64_t *removed = transaction->host->allocate(&transaction->scratch, (removal->count + 1) * sizeof *removed);
    struct renumbering renumbering = {transaction, removal->ranges, removal->count, removed};

    if (!transaction_need(transaction, removed))
        return;
    for (size_t i = 0; i < removal->count; i++)
        removed[i + 1] = removed[i] + removal->ranges[i].rows;

    sqlite3_stmt *row = sql_start(transaction, "SELECT id FROM columns WHERE object = ?1", VALUES(INTEGER(object)));
    while (sql_next(transaction, row)) {
        shore_urgency urgency = renumber_column(&renumbering, sqlite3_column_int64(row, 0));
        outcome->urgency = MAX(outcome->urgency, urgency);
    }

    uint64_t reserved =
        (uint64_t)sql_integer(transaction, "SELECT reserved FROM objects WHERE id = ?1", VALUES(INTEGER(object)));
    sql_run(transaction, "UPDATE objects SET reserved = ?2 WHERE id = ?1",
            VALUES(INTEGER(object), INTEGER(renumber(&renumbering, reserved))));
    if (!removal->name.session)
        renumber_dropped(&renumbering, removal->name.doid);
}

shore_status catalog_remove_rows(void *instance, const shore_row_removal *removal, shore_outcome *outcome)
{
    struct transaction transaction;

    transaction_write(&transaction, instance);
    transaction.durable = removal->durable;
    if (receipts_find(&transaction, removal->receipt, outcome))
        return transaction_end(&transaction);

    attributes_expect(&transaction, &removal->name, removal->expect);
    int64_t object = names_object(&transaction, &removal->name, IF_ABSENT_FAIL);
    records_guard_partitioned(&transaction, object);
    attributes_merge(&transaction, object, removal->attributes, removal->attribute_types, NULL);
    if (removal->count > 0)
        renumber_object(&transaction, removal, object, outcome);

    /* Readers of columns that end before the first range must come to see the new attributes too. */
    transaction.changed = EVERY_COLUMN;
    receipts_add(&transaction, removal->receipt, 0);
    return transaction_end(&transaction);
}
