/* The tree of objects, and their columns, by name.
 *
 * A snapshot is a copy of objects under a root of its own. A session, too, has roots for its drafts and its snapshots.
 */
#ifndef SHORE_SQLITE_NAMES_H
#define SHORE_SQLITE_NAMES_H

#include "transaction.h"

/* What to do about something that is not there. */
enum absence {
    IF_ABSENT_ZERO,
    IF_ABSENT_FAIL,
    IF_ABSENT_CREATE,
};

/* A column with what the catalogue knows of it beyond shore_column. */
struct column {
    shore_column public;
    int64_t object;
    uint64_t rows_before; /* its length before this transaction claimed rows */
    uint64_t levels;
    uint64_t overwritten;
    uint64_t fragments;
    uint64_t kept_placements;
    uint64_t kept_bytes;
    bool due;
};

int64_t names_child(struct transaction *transaction, int64_t parent, const char *name, bool create);

/* The object whose children are the snapshots, a session's or, for 0, the public ones. */
int64_t names_snapshots(struct transaction *transaction, uint64_t session, bool create);

/* The object that the name's doid, column aside, leads to; the root if it has none. */
int64_t names_object(struct transaction *transaction, const shore_name *name, enum absence absence);

/* Creates the objects that lead to the name's, and returns the last of them. *leaf is the rest of the doid. */
int64_t names_make_parent(struct transaction *transaction, const shore_name *name, const char **leaf);

/* The id is 0 if it is absent. Text in it lives in the arena. */
struct column names_column(struct transaction *transaction, shore_arena *arena, int64_t object, const char *name,
                           enum absence absence);
struct column names_column_by_id(struct transaction *transaction, shore_arena *arena, int64_t id);
struct column names_add_column(struct transaction *transaction, int64_t object, const char *name,
                               const shore_layout *layout);

/* The id of the object or the column that the name stands for. Creates nothing. */
int64_t names_find(struct transaction *transaction, const shore_name *name, enum absence absence);

/* The name of a column, in the arena. False if the column is only a draft. */
bool names_of_column(struct transaction *transaction, shore_arena *arena, int64_t column, shore_name *name);

/* The first row after those of every column and every reservation. */
uint64_t names_object_rows(struct transaction *transaction, int64_t object);

#endif
