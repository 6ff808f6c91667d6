/* Copies and deletes whole columns and trees of objects. */
#ifndef SHORE_SQLITE_TREE_H
#define SHORE_SQLITE_TREE_H

#include "names.h"

/* How the copy of a column comes by its placements. */
enum sharing {
    SHARE_BY_COPY,
    SHARE_BY_LOAN, /* see loans.h */
};

/* Returns the new column's id. */
int64_t tree_copy_column(struct transaction *transaction, int64_t from, int64_t object, const char *name);

/* Copies all that is in one object into another, which is empty and does not lie within it. */
void tree_copy(struct transaction *transaction, int64_t from, int64_t to, enum sharing sharing);

/* Deletes a column, or an object with all below it. */
void tree_delete(struct transaction *transaction, int64_t id);

/* Fails unless all extents of the column, or of all columns in and below the object, are on this backend. */
void tree_require_backend(struct transaction *transaction, int64_t id, const char *backend);

/* Fails if, as the doid `at`, the object's sub-objects would have doids past the limits. */
void tree_require_room(struct transaction *transaction, int64_t object, const char *at);

/* Ends the loans of a column, or of all columns in a tree. */
void tree_end_loans(struct transaction *transaction, int64_t id);

#endif
