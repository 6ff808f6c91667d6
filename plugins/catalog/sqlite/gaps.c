/* Tells written rows from gaps, and puts cells into the gaps alone. */
#include "gaps.h"

#include <sys/param.h>

#include "extents.h"
#include "growth.h"
#include "loans.h"

struct runs gaps_written(struct transaction *transaction, const struct column *column, shore_run run)
{
    uint64_t below;
    struct column source = loans_source(transaction, column, &below);
    struct runs written = {0};

    sqlite3_stmt *row = sql_start(
        transaction, "SELECT max(row, ?3), min(row + rows, ?4)" FROM_PLACEMENTS_IN_ROWS " AND sequence < ?5 ORDER BY 1",
        VALUES(ROWS_OF(&source, run), INTEGER(below)));
    while (run.rows > 0 && sql_next(transaction, row)) {
        shore_run *last = written.count > 0 ? &written.all[written.count - 1] : NULL;
        uint64_t first = field_number(row, 0);
        uint64_t end = field_number(row, 1);

        if (last && first <= last->row + last->rows)
            last->rows = MAX(last->rows, end - last->row);
        else
            written.all = transaction_append(transaction, &transaction->scratch, written.all, &written.count,
                                             &(shore_run){first, end - first}, sizeof *written.all);
    }
    return written;
}

/* A large cell is cut into extents of one row, which follow each other. */
static bool begins_cell(const shore_extent *extent)
{
    for (uint32_t axis = 0; axis < extent->ndim; axis++) {
        if (extent->box[axis].start > 0)
            return false;
    }
    return true;
}

/* Places what lies between the rows that are taken. */
static void place_between(struct transaction *transaction, struct column *column, const shore_extent *extent,
                          struct placed whole, struct runs taken)
{
    uint64_t row = whole.run.row;
    uint64_t left_out = 0;

    for (size_t i = 0; i <= taken.count; i++) {
        shore_run next = i < taken.count ? taken.all[i] : (shore_run){whole.run.row + whole.run.rows};
        struct placed piece = {whole.extent, {row, next.row - row}, whole.skip + row - whole.run.row};

        if (piece.run.rows > 0) {
            extents_place(transaction, column, piece);
            growth_count_piece(column, extent->raw_size / extent->rows * piece.run.rows);
        }
        left_out += next.rows;
        row = next.row + next.rows;
    }
    extents_add_placed_rows(transaction, whole.extent, -(int64_t)left_out);
    growth_count_dead(column, extent->raw_size / extent->rows * left_out);
}

void gaps_fill(struct transaction *transaction, struct column *column, const shore_written *written, uint64_t shift)
{
    int64_t put = extents_begin_put(transaction, written);
    int64_t extent = 0;
    struct runs taken = {0};

    for (size_t i = 0; i < written->count; i++) {
        const shore_placement *placement = &written->placements[i];
        shore_run run = {placement->row + shift, placement->rows};

        if (placement->skip == 0)
            extent = extents_record(transaction, placement->extent, put);
        if (begins_cell(placement->extent))
            taken = gaps_written(transaction, column, run);
        place_between(transaction, column, placement->extent, (struct placed){extent, run, placement->skip}, taken);
    }
}
