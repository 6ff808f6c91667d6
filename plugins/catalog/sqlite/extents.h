/* The records of extents and placements.
 *
 * Placements are indexed by level, then by first row. One of level n has at most 4^n rows, so those that reach a row
 * are found by looking back that far in each level that the column uses.
 */
#ifndef SHORE_SQLITE_EXTENTS_H
#define SHORE_SQLITE_EXTENTS_H

#include "names.h"

/* Ends a SELECT of the placements of the column ?1, which uses the levels ?2, that reach into the rows [?3, ?4). */
#define FROM_PLACEMENTS_IN_ROWS                                                                                  \
    " FROM levels CROSS JOIN placements ON column = ?1 AND placements.level = levels.level AND row > ?3 - reach" \
    " AND row < ?4 WHERE (?2 >> levels.level) & 1 AND row + rows > ?3"
#define ROWS_OF(column, run) \
    INTEGER((column)->public.id), INTEGER((column)->levels), INTEGER((run).row), INTEGER((run).row + (run).rows)

#define SELECT_EXTENT                                                                                        \
    "SELECT id, backend, writer, file, offset, span, rows, placed_rows, size, variable, durable, identity, " \
    "block_size,"                                                                                            \
    " box, checksums, encoding FROM extents "

/* Reads a row of SELECT_EXTENT. */
shore_extent extents_read(struct transaction *transaction, shore_arena *arena, sqlite3_stmt *row);

/* Fills a view with the column's placements in the run. */
void extents_view(struct transaction *transaction, shore_arena *arena, const struct column *column, shore_run run,
                  shore_view *view);

/* Records new extents and their placements, `shift` rows further on. A placement with no sequence number goes on top.
 * Adds to column->levels, which the caller stores. */
void extents_insert(struct transaction *transaction, struct column *column, const shore_written *written,
                    uint64_t shift);

/* Gives a column with no placements those that another had when it was made. */
void extents_share(struct transaction *transaction, int64_t from, int64_t to);

/* An extent that loses its last placement becomes garbage. */
void extents_unplace(struct transaction *transaction, int64_t column, const shore_placement *placement);
void extents_unplace_all(struct transaction *transaction, int64_t column);

#endif
