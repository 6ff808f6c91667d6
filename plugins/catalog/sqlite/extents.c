/* The records of extents and placements. */
#include "extents.h"

#include <sys/param.h>

enum {
    RECENT_EXTENTS = 61
};

shore_extent extents_read(struct transaction *transaction, shore_arena *arena, sqlite3_stmt *row)
{
    shore_extent extent = {
        .id = (int64_t)field_number(row, 0),
        .backend = field_copy(transaction, arena, row, 1),
        .locator = {field_number(row, 2), field_number(row, 3), field_number(row, 4), field_number(row, 5)},
        .rows = field_number(row, 6),
        .placed_rows = field_number(row, 7),
        .size = field_number(row, 8),
        .variable = field_number(row, 9),
        .durable = field_number(row, 10),
        .identity = field_number(row, 11),
        .block_size = field_number(row, 12),
        .box = field_copy(transaction, arena, row, 13),
        .checksums = field_copy(transaction, arena, row, 14),
    };
    extent.ndim = (uint32_t)(sqlite3_column_bytes(row, 13) / sizeof *extent.box);

    uint64_t blocks = sqlite3_column_bytes(row, 14) / sizeof *extent.checksums;
    if (sqlite3_column_type(row, 15) != SQLITE_NULL)
        transaction_fail(transaction, SHORE_TOO_NEW, "cells are encoded as %s, which this SHORE cannot decode",
                         field_text(row, 15));
    if (extent.rows == 0 || extent.block_size == 0 || blocks != howmany(extent.size, extent.block_size))
        transaction_fail(transaction, SHORE_DAMAGED, "the catalogue's record of an extent makes no sense");
    return extent;
}

static const shore_extent *load_extent(struct transaction *transaction, shore_arena *arena, int64_t id)
{
    sqlite3_stmt *row = sql_first(transaction, SELECT_EXTENT "WHERE id = ?1", VALUES(INTEGER(id)));
    if (!row) {
        transaction_fail(transaction, SHORE_DAMAGED, "the catalogue has lost the record of an extent");
        return NULL;
    }

    shore_extent extent = extents_read(transaction, arena, row);
    return transaction_need(transaction, transaction->host->duplicate(arena, &extent, sizeof extent));
}

void extents_view(struct transaction *transaction, shore_arena *arena, const struct column *column, shore_run run,
                  shore_view *view)
{
    /* A batch of scattered rows is one extent with thousands of placements. */
    const shore_extent *recent[RECENT_EXTENTS] = {0};

    *view = (shore_view){
        .column = column->public,
        .run = run,
        .stamp = {transaction->sequence, &transaction->catalog->shared->changed[column->public.id % SHARED_COUNTERS]},
    };
    if (run.rows == 0)
        return;

    sqlite3_stmt *row = sql_start(transaction, "SELECT extent, row, rows, skip, sequence" FROM_PLACEMENTS_IN_ROWS,
                                  VALUES(ROWS_OF(column, run)));
    while (sql_next(transaction, row)) {
        int64_t id = sqlite3_column_int64(row, 0);
        const shore_extent **extent = &recent[(uint64_t)id % RECENT_EXTENTS];
        if (!*extent || (*extent)->id != id)
            *extent = load_extent(transaction, arena, id);

        shore_placement placement = {*extent, field_number(row, 1), field_number(row, 2), field_number(row, 3),
                                     field_number(row, 4)};
        view->placements =
            transaction_append(transaction, arena, view->placements, &view->count, &placement, sizeof placement);
    }
}

static int64_t insert_extent(struct transaction *transaction, const shore_extent *extent, int64_t put)
{
    const shore_locator *at = &extent->locator;
    int64_t id = transaction_next_id(transaction);

    sql_run(transaction,
            "INSERT INTO extents VALUES"
            " (?1, ?2, unixepoch(), ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?9, ?10, ?11, ?12, ?13, ?14, NULL, NULL, ?15)",
            VALUES(INTEGER(id), INTEGER(put), INTEGER(extent->durable), TEXT(extent->backend), INTEGER(at->writer),
                   INTEGER(at->file), INTEGER(at->offset), INTEGER(at->size), INTEGER(extent->rows),
                   INTEGER(extent->size), INTEGER(extent->variable), INTEGER(extent->identity),
                   INTEGER(extent->block_size), BLOB(extent->box, extent->ndim * sizeof *extent->box),
                   BLOB(extent->checksums, howmany(extent->size, extent->block_size) * sizeof *extent->checksums)));
    return id;
}

static unsigned level_of(uint64_t rows)
{
    unsigned level = 0;

    while (UINT64_C(1) << (2 * level) < rows)
        level++;
    return level;
}

void extents_insert(struct transaction *transaction, struct column *column, const shore_written *written,
                    uint64_t shift)
{
    int64_t put = transaction_next_id(transaction);
    int64_t extent = 0;

    if (written->count > 0 &&
        !sql_integer(transaction, "SELECT NOT ended FROM writers WHERE id = ?1", VALUES(INTEGER(written->writer))))
        transaction_fail(transaction, SHORE_BUSY, "this process has lost its locks on the store; open it again");

    for (size_t i = 0; i < written->count; i++) {
        const shore_placement *placement = &written->placements[i];
        unsigned level = level_of(placement->rows);

        if (placement->skip == 0)
            extent = insert_extent(transaction, placement->extent, put);
        uint64_t sequence = placement->sequence ? placement->sequence : (uint64_t)transaction_next_id(transaction);
        sql_run(transaction, "INSERT INTO placements VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)",
                VALUES(INTEGER(column->public.id), INTEGER(level), INTEGER(placement->row + shift), INTEGER(sequence),
                       INTEGER(extent), INTEGER(placement->rows), INTEGER(placement->skip)));
        column->levels |= UINT64_C(1) << level;
    }
}

void extents_unplace(struct transaction *transaction, int64_t column, const shore_placement *placement)
{
    sql_run(transaction,
            "DELETE FROM placements WHERE column = ?1 AND level = ?2 AND row = ?3 AND sequence = ?4 AND extent = ?5",
            VALUES(INTEGER(column), INTEGER(level_of(placement->rows)), INTEGER(placement->row),
                   INTEGER(placement->sequence), INTEGER(placement->extent->id)));
}
