/* Adds rows to a column, and keeps count of how badly it needs compacting. */
#ifndef SHORE_SQLITE_GROWTH_H
#define SHORE_SQLITE_GROWTH_H

#include "names.h"

/* Finds or creates the column that cells of this layout go to. With a NULL layout it must exist. */
struct column growth_target(struct transaction *transaction, const shore_name *name, const shore_layout *layout);

/* Makes a backend, unless it is NULL, the one that the column's later puts go to. */
void growth_keep_backend(struct transaction *transaction, const struct column *column, const char *backend);

/* Records steps in place of the column's, unless they are NULL. */
void growth_keep_steps(struct transaction *transaction, const struct column *column, json_t *on_put, json_t *on_get);

/* Where `rows` rows go that were sent to `row`, which may be SHORE_APPEND. Lengthens the column to hold them. */
uint64_t growth_claim(struct transaction *transaction, struct column *column, uint64_t row, uint64_t rows);

/* Fails unless these rows can be numbered. */
void growth_check_rows(struct transaction *transaction, uint64_t row, uint64_t rows);

/* Puts new extents on top of the column, `shift` rows on from where their placements say. */
void growth_add(struct transaction *transaction, struct column *column, const shore_written *written, uint64_t shift);

/* Counts a new placement of so many bytes, and bytes that stay stored though they no longer show. */
void growth_count_piece(struct column *column, uint64_t size);
void growth_count_dead(struct column *column, uint64_t size);

/* Counts placements that a copy has added, which may lie over earlier rows. */
void growth_count_copies(struct column *column, uint64_t count, bool overwriting);

/* Stores the column's length and counts. */
shore_urgency growth_save(struct transaction *transaction, const struct column *column);

/* Whether the counts call for a visit by the compactor. */
bool growth_is_due(const struct column *column);

#endif
