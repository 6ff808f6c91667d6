/* Adds rows to a column, and keeps count of how badly it needs compacting.
 *
 * A visit by the compactor costs time for each placement, so the more a column had after the last one, the more must
 * happen to it before the next. That keeps the cost per put constant.
 */
#include "growth.h"

#include <sys/param.h>

#include "extents.h"
#include "values.h"

enum {
    LEAST_FRAGMENTS = 256,
    FRAGMENTS_PER_OVERWRITE = 16,
    OVERDUE_COPIES = 3
};

#define LEAST_OVERWRITTEN SHORE_MIB(1)
#define OVERWRITTEN_PER_PLACEMENT SHORE_KIB(16)
#define LEAST_OVERDUE SHORE_MIB(64)

struct column growth_target(struct transaction *transaction, const shore_name *name, const shore_layout *layout)
{
    int64_t object = names_object(transaction, name, layout ? IF_ABSENT_CREATE : IF_ABSENT_FAIL);
    struct column column = names_column(transaction, &transaction->scratch, object, name->column,
                                        layout ? IF_ABSENT_ZERO : IF_ABSENT_FAIL);

    if (!layout || !transaction_ok(transaction))
        return column;
    if (!column.public.id)
        return names_add_column(transaction, object, name->column, layout);
    transaction->status = shore_match_layout(transaction->host, layout, &column.public.layout);
    return column;
}

void growth_keep_backend(struct transaction *transaction, const struct column *column, const char *backend)
{
    if (backend)
        sql_run(transaction, "UPDATE columns SET backend = ?2 WHERE id = ?1",
                VALUES(INTEGER(column->public.id), TEXT(backend)));
}

void growth_keep_steps(struct transaction *transaction, const struct column *column, json_t *on_put, json_t *on_get)
{
    if (on_put || on_get)
        sql_run(transaction,
                "UPDATE columns SET on_put = nullif(ifnull(?2, on_put), '[]'),"
                " on_get = nullif(ifnull(?3, on_get), '[]') WHERE id = ?1",
                VALUES(INTEGER(column->public.id), TEXT(json_to_text(transaction, on_put)),
                       TEXT(json_to_text(transaction, on_get))));
}

void growth_check_rows(struct transaction *transaction, uint64_t row, uint64_t rows)
{
    if (row + rows > SHORE_ROW_LIMIT)
        transaction_fail(transaction, SHORE_TOO_LARGE, "row numbers must stay below 2^62");
}

uint64_t growth_claim(struct transaction *transaction, struct column *column, uint64_t row, uint64_t rows)
{
    if (row == SHORE_APPEND) {
        row = (uint64_t)sql_integer(transaction, "SELECT reserved FROM objects WHERE id = ?1",
                                    VALUES(INTEGER(column->object)));
        row = MAX(row, column->public.rows);
    }
    growth_check_rows(transaction, row, rows);
    column->rows_before = column->public.rows;
    if (rows > 0)
        column->public.rows = MAX(column->public.rows, row + rows);
    return row;
}

void growth_count_piece(struct column *column, uint64_t size)
{
    column->fragments += size < SHORE_SMALL_EXTENT;
}

void growth_count_dead(struct column *column, uint64_t size)
{
    column->overwritten += size;
    column->fragments += size > 0 ? FRAGMENTS_PER_OVERWRITE : 0;
}

void growth_add(struct transaction *transaction, struct column *column, const shore_written *written, uint64_t shift)
{
    uint64_t end = 0;

    for (const shore_placement *placement = written->placements; placement < written->placements + written->count;
         placement++) {
        shore_run run = {placement->row + shift, placement->rows};
        uint64_t size = placement->extent->raw_size / placement->extent->rows * placement->rows;

        /* A batch can also overwrite its own rows. */
        bool repeats = placement->skip > 0 && run.row < end;
        end = MAX(end, run.row + run.rows);
        growth_count_piece(column, size);
        column->overwritten += shore_is_stunted(placement->extent) ? size : 0;
        if (repeats || (run.row < column->rows_before &&
                        sql_first(transaction, "SELECT 1" FROM_PLACEMENTS_IN_ROWS, VALUES(ROWS_OF(column, run)))))
            growth_count_dead(column, size);
    }
    extents_insert(transaction, column, written, shift);
}

void growth_count_copies(struct column *column, uint64_t count, bool overwriting)
{
    column->fragments += overwriting ? count * FRAGMENTS_PER_OVERWRITE : count;
}

bool growth_is_due(const struct column *column)
{
    return column->fragments > MAX(LEAST_FRAGMENTS, column->kept_placements) ||
           column->overwritten > MAX(LEAST_OVERWRITTEN, column->kept_placements * OVERWRITTEN_PER_PLACEMENT);
}

static bool is_overdue(const struct column *column)
{
    const shore_layout *layout = &column->public.layout;
    double size = (double)column->public.rows * (double)shore_datatype_size(layout->datatype);

    for (uint32_t axis = 0; axis < layout->ndim; axis++)
        size *= (double)layout->shape[axis];
    return column->overwritten > LEAST_OVERDUE &&
           (double)column->overwritten > OVERDUE_COPIES * MAX(size, (double)column->kept_bytes);
}

shore_urgency growth_save(struct transaction *transaction, const struct column *column)
{
    transaction->changed = transaction->changed ? EVERY_COLUMN : column->public.id;
    sql_run(transaction, "UPDATE columns SET rows = ?2, levels = ?3, overwritten = ?4, fragments = ?5 WHERE id = ?1",
            VALUES(INTEGER(column->public.id), INTEGER(column->public.rows), INTEGER(column->levels),
                   INTEGER(column->overwritten), INTEGER(column->fragments)));
    if (!growth_is_due(column))
        return SHORE_MAINTAIN_LATER;

    if (!column->due)
        sql_run(transaction, "UPDATE columns SET due = 1 WHERE id = ?1", VALUES(INTEGER(column->public.id)));
    return is_overdue(column) ? SHORE_MAINTAIN_NOW : SHORE_MAINTAIN_SOON;
}
