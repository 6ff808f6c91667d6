/* The records of extents and placements. */
#include "extents.h"

#include <sys/param.h>

enum {
    FEW_PLACEMENTS = 1024,
    FEW_CHAINS = 61,
    PLACEMENTS_PER_CHAIN = 16,
    OPEN_SUMS = 1021
};

struct loaded {
    const shore_extent *extent;
    struct loaded *next;
};

/* A hash table of the extents in a view. A batch of scattered rows is one extent with thousands of placements. */
struct loaded_extents {
    struct loaded **chains;
    size_t count;
};

static shore_bytes field_bytes(struct transaction *transaction, shore_arena *arena, sqlite3_stmt *row, int field)
{
    const void *data = field_copy(transaction, arena, row, field);

    return (shore_bytes){data, data ? (size_t)sqlite3_column_bytes(row, field) : 0};
}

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
        .raw_size = field_number(row, 16),
        .steps = field_copy(transaction, arena, row, 17),
        .codec = field_copy(transaction, arena, row, 18),
        .lossy = field_number(row, 19),
        .tile_rows = field_number(row, 20),
        .index_size = field_number(row, 21),
        .tiling = field_bytes(transaction, arena, row, 22),
        .statistics = field_bytes(transaction, arena, row, 23),
    };
    extent.ndim = (uint32_t)(sqlite3_column_bytes(row, 13) / sizeof *extent.box);

    uint64_t blocks = sqlite3_column_bytes(row, 14) / sizeof *extent.checksums;
    if (extent.rows == 0 || extent.block_size == 0 || blocks != howmany(extent.size, extent.block_size))
        transaction_fail(transaction, SHORE_DAMAGED, "the catalogue's record of an extent makes no sense");
    return extent;
}

const shore_extent *extents_find(struct transaction *transaction, shore_arena *arena, int64_t id)
{
    sqlite3_stmt *row = sql_first(transaction, SELECT_EXTENT "WHERE id = ?1", VALUES(INTEGER(id)));
    if (!row) {
        transaction_fail(transaction, SHORE_DAMAGED, "the catalogue has lost the record of an extent");
        return NULL;
    }

    shore_extent extent = extents_read(transaction, arena, row);
    uint64_t copy = field_number(row, 15);
    row = copy ? sql_first(transaction, "SELECT backend, writer, file, offset, span FROM extents WHERE id = ?1",
                           VALUES(INTEGER(copy)))
               : NULL;
    if (row) {
        extent.copy_backend = field_copy(transaction, arena, row, 0);
        extent.copy =
            (shore_locator){field_number(row, 1), field_number(row, 2), field_number(row, 3), field_number(row, 4)};
    }
    return transaction_need(transaction, transaction->host->duplicate(arena, &extent, sizeof extent));
}

static const shore_extent *load_extent(struct transaction *transaction, shore_arena *arena,
                                       const struct loaded_extents *table, int64_t id)
{
    struct loaded **chain = &table->chains[(uint64_t)id % table->count];

    for (const struct loaded *known = *chain; known; known = known->next) {
        if (known->extent->id == id)
            return known->extent;
    }

    struct loaded loaded = {extents_find(transaction, arena, id), *chain};
    struct loaded *added =
        transaction_need(transaction, transaction->host->duplicate(&transaction->scratch, &loaded, sizeof loaded));
    if (transaction_ok(transaction))
        *chain = added;
    return loaded.extent;
}

/* Finds room for all placements at once, since an array that doubles in an arena takes up to four times as much. */
static void make_room(struct transaction *transaction, shore_arena *arena, const struct column *column,
                      shore_view *view, struct loaded_extents *table)
{
    const shore_host *host = transaction->host;
    size_t total =
        (size_t)sql_integer(transaction, "SELECT count(*)" FROM_PLACEMENTS_IN_ROWS, VALUES(ROWS_OF(column, view->run)));
    size_t count = total / PLACEMENTS_PER_CHAIN | 1;

    shore_placement *all = transaction_need(transaction, host->allocate(arena, total * sizeof *all));
    struct loaded **chains =
        transaction_need(transaction, host->allocate(&transaction->scratch, count * sizeof(struct loaded *)));
    if (!transaction_ok(transaction))
        return;
    view->placements = memcpy(all, view->placements, view->count * sizeof *all);
    *table = (struct loaded_extents){chains, count};
}

void extents_view(struct transaction *transaction, shore_arena *arena, const struct column *column, shore_run run,
                  shore_view *view)
{
    struct loaded_extents table = {(struct loaded *[FEW_CHAINS]){0}, FEW_CHAINS};
    const struct catalog *catalog = transaction->catalog;

    *view = (shore_view){
        .column = column->public,
        .run = run,
        .stamp = {transaction->sequence, &catalog->shared->changed[column->public.id % SHARED_COUNTERS],
                  catalog->journal},
    };
    if (run.rows == 0)
        return;

    sqlite3_stmt *row = sql_start(transaction, "SELECT extent, row, rows, skip, sequence" FROM_PLACEMENTS_IN_ROWS,
                                  VALUES(ROWS_OF(column, run)));
    while (sql_next(transaction, row)) {
        if (view->count == FEW_PLACEMENTS)
            make_room(transaction, arena, column, view, &table);

        shore_placement placement = {load_extent(transaction, arena, &table, sqlite3_column_int64(row, 0)),
                                     field_number(row, 1), field_number(row, 2), field_number(row, 3),
                                     field_number(row, 4)};
        if (view->count < FEW_PLACEMENTS)
            view->placements =
                transaction_append(transaction, arena, view->placements, &view->count, &placement, sizeof placement);
        else if (transaction_ok(transaction))
            view->placements[view->count++] = placement;
    }
}

int64_t extents_begin_put(struct transaction *transaction, const shore_written *written)
{
    if (written->count > 0 &&
        !sql_integer(transaction, "SELECT NOT ended FROM writers WHERE id = ?1", VALUES(INTEGER(written->writer))))
        transaction_fail(transaction, SHORE_BUSY, "this process has lost its locks on the store; open it again");
    return transaction_next_id(transaction);
}

void extents_count_held(struct transaction *transaction, const char *backend, int64_t size, bool copied)
{
    sql_run(transaction, "UPDATE backends SET held = held + ?2, copied = copied + ?3 WHERE name = ?1 AND held NOTNULL",
            VALUES(TEXT(backend), INTEGER(size), INTEGER(copied ? size : 0)));
}

static struct value optional(shore_bytes bytes)
{
    return bytes.size > 0 ? BLOB(bytes.data, bytes.size) : TEXT(NULL);
}

int64_t extents_record(struct transaction *transaction, const shore_extent *extent, int64_t put)
{
    const shore_locator *at = &extent->locator;
    int64_t id = transaction_next_id(transaction);

    sql_run(transaction,
            "INSERT INTO extents VALUES"
            " (?1, ?2, unixepoch(), ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?9, ?10, ?11, ?12, ?13, ?14, ?16, ?17, ?18, ?19,"
            " ?20, ?21, NULL, NULL, ?22, ?15, ?23)",
            VALUES(INTEGER(id), INTEGER(put), INTEGER(extent->durable), TEXT(extent->backend), INTEGER(at->writer),
                   INTEGER(at->file), INTEGER(at->offset), INTEGER(at->size), INTEGER(extent->rows),
                   INTEGER(extent->size), INTEGER(extent->variable), INTEGER(extent->identity),
                   INTEGER(extent->block_size), BLOB(extent->box, extent->ndim * sizeof *extent->box),
                   BLOB(extent->checksums, howmany(extent->size, extent->block_size) * sizeof *extent->checksums),
                   INTEGER(extent->raw_size), TEXT(extent->steps), TEXT(extent->codec), INTEGER(extent->lossy),
                   INTEGER(extent->tile_rows), INTEGER(extent->index_size), optional(extent->tiling),
                   optional(extent->statistics)));
    extents_count_held(transaction, extent->backend, (int64_t)extent->size, false);
    return id;
}

static unsigned level_of(uint64_t rows)
{
    unsigned level = 0;

    while (UINT64_C(1) << (2 * level) < rows)
        level++;
    return level;
}

void extents_place(struct transaction *transaction, struct column *column, struct placed placed)
{
    unsigned level = level_of(placed.run.rows);
    uint64_t sequence = placed.sequence ? placed.sequence : (uint64_t)transaction_next_id(transaction);

    sql_run(transaction, "INSERT INTO placements VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)",
            VALUES(INTEGER(column->public.id), INTEGER(level), INTEGER(placed.run.row), INTEGER(sequence),
                   INTEGER(placed.extent), INTEGER(placed.run.rows), INTEGER(placed.skip)));
    column->levels |= UINT64_C(1) << level;
}

void extents_insert(struct transaction *transaction, struct column *column, const shore_written *written,
                    uint64_t shift)
{
    int64_t put = extents_begin_put(transaction, written);
    int64_t extent = 0;

    for (size_t i = 0; i < written->count; i++) {
        const shore_placement *placement = &written->placements[i];
        shore_run run = {placement->row + shift, placement->rows};

        if (placement->skip == 0)
            extent = extents_record(transaction, placement->extent, put);
        extents_place(transaction, column, (struct placed){extent, run, placement->skip, placement->sequence});
    }
}

/* A trigger makes the garbage. */
void extents_add_placed_rows(struct transaction *transaction, int64_t extent, int64_t rows)
{
    if (rows != 0)
        sql_run(transaction, "UPDATE extents SET placed_rows = placed_rows + ?2 WHERE id = ?1",
                VALUES(INTEGER(extent), INTEGER(rows)));
}

/* Adds the rows of a column's placements to their extents' counts, or takes them away. Summing in a small table is
 * several times faster than GROUP BY, which would sort them all. */
static void count_placements(struct transaction *transaction, int64_t column, int sign)
{
    struct {
        int64_t extent;
        int64_t rows;
    } sums[OPEN_SUMS] = {0};

    sqlite3_stmt *row =
        sql_start(transaction, "SELECT extent, rows FROM placements WHERE column = ?1", VALUES(INTEGER(column)));
    while (sql_next(transaction, row)) {
        int64_t extent = sqlite3_column_int64(row, 0);
        size_t slot = (uint64_t)extent % OPEN_SUMS;

        if (sums[slot].extent != extent) {
            extents_add_placed_rows(transaction, sums[slot].extent, sums[slot].rows);
            sums[slot].extent = extent;
            sums[slot].rows = 0;
        }
        sums[slot].rows += sign * sqlite3_column_int64(row, 1);
    }
    for (size_t slot = 0; slot < OPEN_SUMS; slot++)
        extents_add_placed_rows(transaction, sums[slot].extent, sums[slot].rows);
}

void extents_share(struct transaction *transaction, int64_t from, int64_t to)
{
    /* OR FAIL spares a journal, as in the schema. */
    sql_run(transaction,
            "INSERT OR FAIL INTO placements SELECT ?2, level, row, sequence, extent, rows, skip FROM placements"
            " WHERE column = ?1 AND sequence < ?2",
            VALUES(INTEGER(from), INTEGER(to)));
    count_placements(transaction, to, 1);
}

void extents_take_out(struct transaction *transaction, const struct column *column, uint64_t row)
{
    for (uint64_t level = 0; column->levels >> level; level++) {
        sql_run(transaction,
                "DELETE FROM placements WHERE column = ?1 AND level = ?2 AND row > ?3 - (1 << (2 * ?2))"
                " AND row + rows > ?3",
                VALUES(INTEGER(column->public.id), INTEGER(level), INTEGER(row)));
    }
}

void extents_unplace(struct transaction *transaction, int64_t column, const shore_placement *placement)
{
    int64_t removed = sql_run(
        transaction,
        "DELETE FROM placements WHERE column = ?1 AND level = ?2 AND row = ?3 AND sequence = ?4 AND extent = ?5",
        VALUES(INTEGER(column), INTEGER(level_of(placement->rows)), INTEGER(placement->row),
               INTEGER(placement->sequence), INTEGER(placement->extent->id)));

    extents_add_placed_rows(transaction, placement->extent->id, -removed * (int64_t)placement->rows);
}

void extents_unplace_all(struct transaction *transaction, int64_t column)
{
    count_placements(transaction, column, -1);
    sql_run(transaction, "DELETE FROM placements WHERE column = ?1", VALUES(INTEGER(column)));
}
