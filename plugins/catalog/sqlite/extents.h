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

#define SELECT_EXTENT                                                                                             \
    "SELECT id, backend, writer, file, offset, span, rows, placed_rows, size, variable, durable, identity,"       \
    " block_size, box, checksums, copy, raw_size, steps, codec, lossy, tile_rows, index_size, tiling, statistics" \
    " FROM extents "

/* A placement as the catalogue records it. */
struct placed {
    int64_t extent;
    shore_run run;
    uint64_t skip;
    uint64_t sequence; /* 0: it goes on top */
};

/* Reads a row of SELECT_EXTENT. */
shore_extent extents_read(struct transaction *transaction, shore_arena *arena, sqlite3_stmt *row);

/* The extent with this id, and where its copy is. NULL, with the transaction failed, if there is none. */
const shore_extent *extents_find(struct transaction *transaction, shore_arena *arena, int64_t id);

/* Fills a view with the column's placements in the run. */
void extents_view(struct transaction *transaction, shore_arena *arena, const struct column *column, shore_run run,
                  shore_view *view);

/* Records new extents and their placements, `shift` rows further on. A placement with no sequence number goes on top.
 * Adds to column->levels, which the caller stores. */
void extents_insert(struct transaction *transaction, struct column *column, const shore_written *written,
                    uint64_t shift);

/* The steps of that. The first checks the lease, and returns the id that the put's extents share. The second returns
 * the id of the extent, all of whose rows count as placed. The third adds to column->levels, but to no such count. */
int64_t extents_begin_put(struct transaction *transaction, const shore_written *written);
int64_t extents_record(struct transaction *transaction, const shore_extent *extent, int64_t put);
void extents_place(struct transaction *transaction, struct column *column, struct placed placed);

/* Adds to what a backend holds, if that is being counted. */
void extents_count_held(struct transaction *transaction, const char *backend, int64_t size, bool copied);

/* Corrects the count of an extent's placed rows. At 0 it becomes garbage. */
void extents_add_placed_rows(struct transaction *transaction, int64_t extent, int64_t rows);

/* Gives a column with no placements those that another had when it was made. */
void extents_share(struct transaction *transaction, int64_t from, int64_t to);

/* Deletes the placements that reach a row or lie after it, and leaves the counts of their extents to the caller. */
void extents_take_out(struct transaction *transaction, const struct column *column, uint64_t row);

/* An extent that loses its last placement becomes garbage. */
void extents_unplace(struct transaction *transaction, int64_t column, const shore_placement *placement);
void extents_unplace_all(struct transaction *transaction, int64_t column);

#endif
