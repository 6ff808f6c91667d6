/* Lets a column of a session's snapshot borrow the placements of its source, so that taking and dropping the snapshot
 * keeps no writer waiting.
 *
 * The borrower shows the lender's placements whose sequence numbers are below its own id. New ones lie above that, so
 * only the removal of one can change what it shows, and the loan is ended first.
 */
#ifndef SHORE_SQLITE_LOANS_H
#define SHORE_SQLITE_LOANS_H

#include "names.h"

/* The borrower is new, has no placements, and is never written. */
void loans_add(struct transaction *transaction, int64_t lender, int64_t borrower);

/* The column whose placements this one shows: its lender, or itself. They are those with a sequence number below
 * *below. */
struct column loans_source(struct transaction *transaction, const struct column *column, uint64_t *below);

/* As extents_view, for a column that may be a borrower. */
void loans_view(struct transaction *transaction, shore_arena *arena, const struct column *column, shore_run run,
                shore_view *view);

/* Ends the loans that the column has given or taken: each borrower gets placements of its own. */
void loans_end(struct transaction *transaction, int64_t column);

#endif
