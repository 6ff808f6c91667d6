/* Copies and deletes whole columns and trees of objects. */
#include "tree.h"

#include "attributes.h"
#include "callbacks.h"
#include "extents.h"
#include "loans.h"
#include "provenance.h"
#include "records.h"

struct pair {
    int64_t from;
    int64_t to;
};

static int64_t copy_column(struct transaction *transaction, int64_t from, int64_t object, const char *name,
                           enum sharing sharing)
{
    int64_t to = transaction_next_id(transaction);

    transaction->named = true;
    sql_run(transaction,
            "INSERT INTO columns SELECT ?2, ?3, ?4, datatype, shape, dimensions, backend, rows, levels, overwritten,"
            " fragments, kept_placements, kept_bytes, NULL, due AND ?5, last_put, on_put, on_get FROM columns"
            " WHERE id = ?1",
            VALUES(INTEGER(from), INTEGER(to), INTEGER(object), TEXT(name), INTEGER(sharing == SHARE_BY_COPY)));
    attributes_copy(transaction, from, to);
    provenance_copy(transaction, from, to);
    if (sharing == SHARE_BY_LOAN)
        loans_add(transaction, from, to);
    else
        extents_share(transaction, from, to);
    return to;
}

int64_t tree_copy_column(struct transaction *transaction, int64_t from, int64_t object, const char *name)
{
    return copy_column(transaction, from, object, name, SHARE_BY_COPY);
}

static void copy_content(struct transaction *transaction, struct pair pair, enum sharing sharing)
{
    sql_run(transaction, "UPDATE objects SET reserved = (SELECT reserved FROM objects WHERE id = ?1) WHERE id = ?2",
            VALUES(INTEGER(pair.from), INTEGER(pair.to)));
    attributes_copy(transaction, pair.from, pair.to);

    sqlite3_stmt *row = sql_start(transaction, "SELECT id, name FROM columns WHERE object = ?1 ORDER BY id",
                                  VALUES(INTEGER(pair.from)));
    while (sql_next(transaction, row))
        copy_column(transaction, sqlite3_column_int64(row, 0), pair.to, field_text(row, 1), sharing);
}

void tree_copy(struct transaction *transaction, int64_t from, int64_t to, enum sharing sharing)
{
    shore_arena *scratch = &transaction->scratch;
    struct pair pair = {from, to};
    size_t count = 0;
    struct pair *pairs = transaction_append(transaction, scratch, NULL, &count, &pair, sizeof pair);

    for (size_t i = 0; i < count && transaction_ok(transaction); i++) {
        pair = pairs[i];
        copy_content(transaction, pair, sharing);

        sqlite3_stmt *row =
            sql_start(transaction, "SELECT id, name FROM objects WHERE parent = ?1", VALUES(INTEGER(pair.from)));
        while (sql_next(transaction, row)) {
            const char *name = field_copy(transaction, scratch, row, 1);
            struct pair child = {sqlite3_column_int64(row, 0), names_child(transaction, pair.to, name, true)};
            pairs = transaction_append(transaction, scratch, pairs, &count, &child, sizeof child);
        }
    }
}

static sqlite3_stmt *select_columns(struct transaction *transaction, int64_t id)
{
    return sql_start(transaction, WITH_TREE "SELECT id FROM columns WHERE id IN owned", VALUES(INTEGER(id)));
}

void tree_add_provenance(struct transaction *transaction, int64_t id, json_t *entry)
{
    sqlite3_stmt *row = entry ? select_columns(transaction, id) : NULL;

    while (row && sql_next(transaction, row))
        provenance_add(transaction, sqlite3_column_int64(row, 0), entry);
}

static void each_column(struct transaction *transaction, int64_t id, void (*visit)(struct transaction *, int64_t))
{
    sqlite3_stmt *row = select_columns(transaction, id);

    while (sql_next(transaction, row))
        visit(transaction, sqlite3_column_int64(row, 0));
}

void tree_end_loans(struct transaction *transaction, int64_t id)
{
    each_column(transaction, id, loans_end);
}

void tree_delete(struct transaction *transaction, int64_t id)
{
    const struct value *values = VALUES(INTEGER(id));

    transaction->changed = EVERY_COLUMN;
    records_note_departure(transaction, id, true);
    sql_run(transaction, WITH_TREE "DELETE FROM loans WHERE borrower IN owned", values);
    tree_end_loans(transaction, id);
    each_column(transaction, id, extents_unplace_all);
    sql_run(transaction,
            WITH_TREE "DELETE FROM attributes WHERE owner IN (SELECT id FROM tree UNION SELECT id FROM owned)", values);
    sql_run(transaction, WITH_TREE "DELETE FROM provenance WHERE column IN owned", values);
    sql_run(transaction, WITH_TREE "DELETE FROM columns WHERE id IN owned", values);
    sql_run(transaction, WITH_TREE "DELETE FROM objects WHERE id IN tree", values);
}

sqlite3_stmt *tree_list_columns(struct transaction *transaction, const shore_name *name)
{
    int64_t id = names_find(transaction, name, IF_ABSENT_FAIL);

    return sql_start(transaction,
                     "WITH RECURSIVE tree (id, doid) AS (VALUES (?1, ?2) UNION ALL"
                     " SELECT objects.id, doid || '/' || name FROM objects, tree ON parent = tree.id)"
                     " SELECT columns.id, doid, name FROM tree CROSS JOIN columns ON object = tree.id"
                     " UNION ALL SELECT id, ?2, name FROM columns WHERE id = ?1 ORDER BY 2, 3",
                     VALUES(INTEGER(id), TEXT(name->doid)));
}

void tree_require_backend(struct transaction *transaction, int64_t id, const char *backend, bool examined)
{
    sqlite3_stmt *other = sql_first(transaction,
                                    WITH_TREE "SELECT backend FROM placements CROSS JOIN extents ON id = extent"
                                              " WHERE column IN owned AND backend != ?2",
                                    VALUES(INTEGER(id), TEXT(backend)));
    if (other && examined)
        transaction_fail(transaction, SHORE_CHANGED, "the source or the target has just changed; try again");
    else if (other)
        transaction_fail(transaction, SHORE_UNSUPPORTED,
                         "cells are on the backend \"%s\", and the workflow has no relocator to take them to \"%s\"",
                         field_text(other, 0), backend);
}

void tree_keep_backend(struct transaction *transaction, int64_t id, const char *backend)
{
    if (backend)
        sql_run(transaction, WITH_TREE "UPDATE columns SET backend = ?2 WHERE id IN owned",
                VALUES(INTEGER(id), TEXT(backend)));
}

void tree_require_room(struct transaction *transaction, int64_t object, const char *at)
{
    size_t depth = 1;

    for (const char *slash = at; (slash = strchr(slash, '/')); slash++)
        depth++;
    if (sql_first(transaction,
                  "WITH RECURSIVE tree (id, depth, size) AS (VALUES (?1, ?2, ?3) UNION ALL"
                  " SELECT objects.id, depth + 1, size + 1 + length(CAST(name AS BLOB)) FROM objects, tree"
                  " ON parent = tree.id) SELECT 1 FROM tree WHERE depth > ?4 OR size > ?5",
                  VALUES(INTEGER(object), INTEGER(depth), INTEGER(strlen(at)), INTEGER(SHORE_MAX_DEPTH),
                         INTEGER(SHORE_MAX_NAME))))
        transaction_fail(transaction, SHORE_TOO_LARGE,
                         "a sub-object would get a doid of more than %d parts or %d bytes", SHORE_MAX_DEPTH,
                         SHORE_MAX_NAME);
}

shore_status catalog_list_columns(void *instance, shore_arena *arena, const shore_name *name,
                                  shore_named_column **columns, size_t *count)
{
    struct transaction transaction;

    *columns = NULL;
    *count = 0;
    transaction_read(&transaction, instance);
    sqlite3_stmt *row = tree_list_columns(&transaction, name);
    while (sql_next(&transaction, row)) {
        shore_named_column found = {*name,
                                    names_column_by_id(&transaction, arena, sqlite3_column_int64(row, 0)).public};

        found.name.doid = field_copy(&transaction, arena, row, 1);
        found.name.column = field_copy(&transaction, arena, row, 2);
        *columns = transaction_append(&transaction, arena, *columns, count, &found, sizeof found);
    }
    return transaction_end(&transaction);
}

shore_status catalog_assign_backend(void *instance, int64_t column, const char *backend)
{
    struct transaction transaction;

    transaction_write(&transaction, instance);
    tree_keep_backend(&transaction, column, backend);
    return transaction_end(&transaction);
}
