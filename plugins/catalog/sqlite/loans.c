/* Lets a column of a session's snapshot borrow the placements of its source. */
#include "loans.h"

#include "extents.h"

void loans_add(struct transaction *transaction, int64_t lender, int64_t borrower)
{
    sql_run(transaction, "INSERT INTO loans VALUES (?1, ?2)", VALUES(INTEGER(borrower), INTEGER(lender)));
}

struct column loans_source(struct transaction *transaction, const struct column *column, uint64_t *below)
{
    int64_t id = column->public.id;
    int64_t lender = sql_integer(transaction, "SELECT lender FROM loans WHERE borrower = ?1", VALUES(INTEGER(id)));
    struct column source = *column;

    source.public.id = lender ? lender : id;
    *below = lender ? (uint64_t)id : INT64_MAX;
    return source;
}

void loans_view(struct transaction *transaction, shore_arena *arena, const struct column *column, shore_run run,
                shore_view *view)
{
    uint64_t below;
    struct column source = loans_source(transaction, column, &below);
    size_t kept = 0;

    extents_view(transaction, arena, &source, run, view);
    view->column.id = column->public.id;

    for (size_t i = 0; i < view->count; i++) {
        if (view->placements[i].sequence < below)
            view->placements[kept++] = view->placements[i];
    }
    view->count = kept;
}

void loans_end(struct transaction *transaction, int64_t column)
{
    const struct value *values = VALUES(INTEGER(column));

    sqlite3_stmt *row =
        sql_start(transaction, "SELECT lender, borrower FROM loans WHERE lender = ?1 OR borrower = ?1", values);
    while (sql_next(transaction, row))
        extents_share(transaction, sqlite3_column_int64(row, 0), sqlite3_column_int64(row, 1));
    sql_run(transaction, "DELETE FROM loans WHERE lender = ?1 OR borrower = ?1", values);
}
