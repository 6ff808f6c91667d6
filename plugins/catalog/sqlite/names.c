/* The tree of objects, and their columns, by name. */
#include "names.h"

#include <inttypes.h>

#include "records.h"
#include "schema.h"

enum {
    NUMBER_SIZE = sizeof "18446744073709551615"
};

#define SELECT_COLUMN                                                                                                 \
    "SELECT id, object, datatype, shape, rows, backend, levels, overwritten, fragments, kept_placements, kept_bytes," \
    " due, on_put, on_get FROM columns "

int64_t names_child(struct transaction *transaction, int64_t parent, const char *name, bool create)
{
    int64_t id = parent ? sql_integer(transaction, "SELECT id FROM objects WHERE parent = ?1 AND name = ?2",
                                      VALUES(INTEGER(parent), TEXT(name)))
                        : 0;
    if (id || !create)
        return id;

    records_guard_parent(transaction, parent);
    id = transaction_next_id(transaction);
    transaction->named = true;
    sql_run(transaction, "INSERT INTO objects (id, parent, name) VALUES (?1, ?2, ?3)",
            VALUES(INTEGER(id), INTEGER(parent), TEXT(name)));
    return id;
}

static int64_t session_root(struct transaction *transaction, uint64_t session, const char *which, bool create)
{
    char *name = transaction_need(transaction, transaction->host->allocate(&transaction->scratch, NUMBER_SIZE));
    if (!name)
        return 0;

    snprintf(name, NUMBER_SIZE, "%" PRIu64, session);
    return names_child(transaction, names_child(transaction, ROOT_SESSIONS, name, create), which, create);
}

int64_t names_snapshots(struct transaction *transaction, uint64_t session, bool create)
{
    return session ? session_root(transaction, session, "snapshots", create) : ROOT_SNAPSHOTS;
}

static int64_t find_root(struct transaction *transaction, const shore_name *name, bool create)
{
    if (!name->snapshot)
        return name->session ? session_root(transaction, name->session, "drafts", create) : ROOT_PRESENT;

    int64_t root =
        names_child(transaction, names_snapshots(transaction, name->session, create), name->snapshot, create);
    if (!root)
        transaction_fail(transaction, SHORE_NOT_FOUND, "there is no snapshot \"%s\"", name->snapshot);
    return root;
}

static int64_t find_parent(struct transaction *transaction, const shore_name *name, bool create, const char **leaf)
{
    int64_t object = find_root(transaction, name, create);
    char *part = transaction->host->duplicate(&transaction->scratch, name->doid, strlen(name->doid) + 1);

    *leaf = name->doid;
    if (!transaction_need(transaction, part))
        return 0;
    for (char *slash; (slash = strchr(part, '/')); part = slash + 1) {
        *slash = '\0';
        object = names_child(transaction, object, part, create);
    }
    *leaf = part;
    return object;
}

int64_t names_make_parent(struct transaction *transaction, const shore_name *name, const char **leaf)
{
    return find_parent(transaction, name, true, leaf);
}

int64_t names_object(struct transaction *transaction, const shore_name *name, enum absence absence)
{
    bool create = absence == IF_ABSENT_CREATE;
    const char *leaf;

    if (!name->doid)
        return find_root(transaction, name, create);

    int64_t parent = find_parent(transaction, name, create, &leaf);
    int64_t object = names_child(transaction, parent, leaf, create);
    if (!object && absence == IF_ABSENT_FAIL)
        transaction_fail(transaction, SHORE_NOT_FOUND, "there is no object \"%s\"%s", name->doid,
                         name->snapshot ? " in the snapshot" : "");
    return object;
}

static struct column read_column(struct transaction *transaction, shore_arena *arena, sqlite3_stmt *row)
{
    struct column column = {0};
    if (!row)
        return column;

    shore_layout *layout = &column.public.layout;
    const void *shape = sqlite3_column_blob(row, 3);
    size_t size = (size_t)sqlite3_column_bytes(row, 3);
    layout->datatype = (shore_datatype)field_number(row, 2);
    if (!shore_datatype_name(layout->datatype) || size > sizeof layout->shape) {
        transaction_fail(transaction, SHORE_TOO_NEW, "the column has a kind of cell that this SHORE does not know");
        return column;
    }
    if (size > 0)
        memcpy(layout->shape, shape, size);
    layout->ndim = (uint32_t)(size / sizeof layout->shape[0]);

    column.public.id = (int64_t)field_number(row, 0);
    column.object = (int64_t)field_number(row, 1);
    column.public.rows = field_number(row, 4);
    column.public.backend = field_copy(transaction, arena, row, 5);
    column.levels = field_number(row, 6);
    column.overwritten = field_number(row, 7);
    column.fragments = field_number(row, 8);
    column.kept_placements = field_number(row, 9);
    column.kept_bytes = field_number(row, 10);
    column.due = field_number(row, 11);
    column.public.on_put = field_copy(transaction, arena, row, 12);
    column.public.on_get = field_copy(transaction, arena, row, 13);
    return column;
}

struct column names_column(struct transaction *transaction, shore_arena *arena, int64_t object, const char *name,
                           enum absence absence)
{
    records_guard_partitioned(transaction, object);
    sqlite3_stmt *row =
        sql_first(transaction, SELECT_COLUMN "WHERE object = ?1 AND name = ?2", VALUES(INTEGER(object), TEXT(name)));

    if (!row && absence == IF_ABSENT_FAIL)
        transaction_fail(transaction, SHORE_NOT_FOUND, "there is no column \"%s\"", name);
    return read_column(transaction, arena, row);
}

struct column names_column_by_id(struct transaction *transaction, shore_arena *arena, int64_t id)
{
    return read_column(transaction, arena, sql_first(transaction, SELECT_COLUMN "WHERE id = ?1", VALUES(INTEGER(id))));
}

struct column names_add_column(struct transaction *transaction, int64_t object, const char *name,
                               const shore_layout *layout)
{
    struct column column = {.public = {transaction_next_id(transaction), *layout}, .object = object};

    transaction->named = true;
    sql_run(transaction, "INSERT INTO columns (id, object, name, datatype, shape) VALUES (?1, ?2, ?3, ?4, ?5)",
            VALUES(INTEGER(column.public.id), INTEGER(object), TEXT(name), INTEGER(layout->datatype),
                   BLOB(layout->shape, layout->ndim * sizeof layout->shape[0])));
    return column;
}

int64_t names_find(struct transaction *transaction, const shore_name *name, enum absence absence)
{
    int64_t object = names_object(transaction, name, absence);

    if (!name->column)
        return object;
    return names_column(transaction, &transaction->scratch, object, name->column, absence).public.id;
}

bool names_of_column(struct transaction *transaction, shore_arena *arena, int64_t column, shore_name *name)
{
    sqlite3_stmt *row = sql_first(
        transaction,
        "WITH RECURSIVE up (parent, top, rest) AS"
        " (SELECT parent, name, '' FROM objects WHERE id = (SELECT object FROM columns WHERE id = ?1) UNION ALL"
        "  SELECT objects.parent, name, '/' || top || rest FROM objects, up ON id = up.parent)"
        " SELECT iif(parent = ?2, top || rest, substr(rest, 2)), (SELECT name FROM columns WHERE id = ?1),"
        " iif(parent = ?3, top, NULL) FROM up WHERE parent IN (?2, ?3)",
        VALUES(INTEGER(column), INTEGER(ROOT_PRESENT), INTEGER(ROOT_SNAPSHOTS)));

    if (row) {
        *name = (shore_name){field_copy(transaction, arena, row, 0), field_copy(transaction, arena, row, 1),
                             field_copy(transaction, arena, row, 2)};
    }
    return row != NULL;
}

uint64_t names_object_rows(struct transaction *transaction, int64_t object)
{
    return (uint64_t)sql_integer(transaction,
                                 "SELECT max(reserved, ifnull((SELECT max(rows) FROM columns WHERE object = ?1), 0))"
                                 " FROM objects WHERE id = ?1",
                                 VALUES(INTEGER(object)));
}
