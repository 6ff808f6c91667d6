/* Copies and deletes whole columns and trees of objects. */
#ifndef SHORE_SQLITE_TREE_H
#define SHORE_SQLITE_TREE_H

#include "names.h"

/* Names `tree`, the object ?1 with all below it, and `owned`, their columns. ?1 may also be a column. */
#define WITH_TREE                                                                                                   \
    "WITH RECURSIVE tree (id) AS (VALUES (?1) UNION ALL SELECT objects.id FROM objects, tree ON parent = tree.id)," \
    " owned (id) AS (VALUES (?1) UNION ALL SELECT id FROM columns WHERE object IN tree) "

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

/* Starts a statement that gives the id, the doid and the name of a column, or of all in and below an object. */
sqlite3_stmt *tree_list_columns(struct transaction *transaction, const shore_name *name);

/* Fails unless all extents of the column, or of all columns in and below the object, are on this backend.
 * `examined` is as in shore_transfer. */
void tree_require_backend(struct transaction *transaction, int64_t id, const char *backend, bool examined);

/* Makes a backend, unless it is NULL, the one that later puts to those columns go to. */
void tree_keep_backend(struct transaction *transaction, int64_t id, const char *backend);

/* Fails if, as the doid `at`, the object's sub-objects would have doids past the limits. */
void tree_require_room(struct transaction *transaction, int64_t object, const char *at);

/* Ends the loans of a column, or of all columns in a tree. */
void tree_end_loans(struct transaction *transaction, int64_t id);

/* Adds an entry, unless it is NULL, to the provenance of a column, or of all in and below an object. */
void tree_add_provenance(struct transaction *transaction, int64_t id, json_t *entry);

#endif
