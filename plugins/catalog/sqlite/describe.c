/* Answers queries about the store, an object or a column. */
#include "attributes.h"
#include "callbacks.h"
#include "gaps.h"
#include "provenance.h"
#include "schema.h"
#include "values.h"

static json_t *number(uint64_t value)
{
    return json_integer((json_int_t)value);
}

/* Ends a SELECT of the extents of the column ?1. */
#define FROM_EXTENTS_OF_COLUMN                                                             \
    " FROM extents WHERE id IN (SELECT extent FROM placements WHERE column = ?1 UNION ALL" \
    " SELECT extent FROM loans CROSS JOIN placements ON column = lender WHERE borrower = ?1 AND sequence < borrower)"

static void describe_encodings(struct transaction *transaction, int64_t column, json_t *answer)
{
    json_t *encodings = json_array();

    sqlite3_stmt *row = sql_start(transaction,
                                  "SELECT ifnull(steps, '[]'), lossy, sum(raw_size), sum(size), sum(index_size),"
                                  " total(length(statistics))" FROM_EXTENTS_OF_COLUMN " GROUP BY 1, 2 ORDER BY 3 DESC",
                                  VALUES(INTEGER(column)));
    while (sql_next(transaction, row)) {
        answer_add(transaction, encodings, NULL,
                   json_pack("{s:o, s:b, s:o, s:o, s:o, s:o}", "steps", field_json(row, 0), "lossy",
                             field_number(row, 1) != 0, "raw_bytes", number(field_number(row, 2)), "stored_bytes",
                             number(field_number(row, 3)), "index_bytes", number(field_number(row, 4)),
                             "statistics_bytes", number(field_number(row, 5))));
    }
    answer_add(transaction, answer, "encodings", encodings);
}

static void describe_storage(struct transaction *transaction, int64_t column, json_t *answer)
{
    json_t *backends = json_object();
    uint64_t bytes = 0;
    uint64_t extents = 0;
    bool encoded = false;

    sqlite3_stmt *row = sql_start(
        transaction, "SELECT backend, sum(size), count(*), count(steps)" FROM_EXTENTS_OF_COLUMN " GROUP BY backend",
        VALUES(INTEGER(column)));
    while (sql_next(transaction, row)) {
        answer_add(transaction, backends, field_text(row, 0), number(field_number(row, 1)));
        bytes += field_number(row, 1);
        extents += field_number(row, 2);
        encoded |= field_number(row, 3) > 0;
    }
    answer_add(transaction, answer, "stored_bytes", number(bytes));
    answer_add(transaction, answer, "backends", backends);
    answer_add(transaction, answer, "extents", number(extents));
    if (encoded)
        describe_encodings(transaction, column, answer);
}

static void describe_cells(struct transaction *transaction, const shore_column *column, json_t *answer)
{
    answer_add(transaction, answer, "rows", number(column->rows));
    answer_add(transaction, answer, "datatype", json_string(shore_datatype_name(column->layout.datatype)));
    answer_add(transaction, answer, "shape", shore_shape_to_json(column->layout.shape, column->layout.ndim));

    sqlite3_stmt *row = sql_first(transaction, "SELECT dimensions FROM columns WHERE id = ?1 AND dimensions NOTNULL",
                                  VALUES(INTEGER(column->id)));
    if (row)
        answer_add(transaction, answer, "dimensions", field_json(row, 0));
    if (column->on_put)
        answer_add(transaction, answer, "on_put", json_loads(column->on_put, JSON_ALLOW_NUL, NULL));
    if (column->on_get)
        answer_add(transaction, answer, "on_get", json_loads(column->on_get, JSON_ALLOW_NUL, NULL));
    attributes_describe(transaction, column->id, answer);
}

static void describe_column(struct transaction *transaction, const shore_column *column, shore_omission omitted,
                            json_t *answer)
{
    describe_cells(transaction, column, answer);
    if (omitted >= SHORE_OMIT_STORAGE)
        return;
    describe_storage(transaction, column->id, answer);
    provenance_describe(transaction, column->id, answer);
}

/* The one with no name holds the inner objects. */
static void list_children(struct transaction *transaction, int64_t object, json_t *names)
{
    sqlite3_stmt *row =
        sql_start(transaction, "SELECT name FROM objects WHERE parent = ?1 AND name != '' ORDER BY name",
                  VALUES(INTEGER(object)));
    while (object && sql_next(transaction, row))
        answer_add(transaction, names, NULL, json_string(field_text(row, 0)));
}

static void describe_children(struct transaction *transaction, int64_t object, json_t *answer)
{
    json_t *names = json_array();

    list_children(transaction, object, names);
    answer_add(transaction, answer, "objects", names);
}

static void describe_columns(struct transaction *transaction, int64_t object, shore_omission omitted, json_t *answer)
{
    json_t *columns = json_object();

    sqlite3_stmt *row =
        sql_start(transaction, "SELECT id, name FROM columns WHERE object = ?1 ORDER BY id", VALUES(INTEGER(object)));
    while (sql_next(transaction, row)) {
        struct column column = names_column_by_id(transaction, &transaction->scratch, sqlite3_column_int64(row, 0));
        json_t *description = json_object();
        describe_column(transaction, &column.public, omitted, description);
        answer_add(transaction, columns, field_text(row, 1), description);
    }
    answer_add(transaction, answer, "columns", columns);
}

static void describe_object(struct transaction *transaction, int64_t object, shore_omission omitted, json_t *answer)
{
    answer_add(transaction, answer, "rows", number(names_object_rows(transaction, object)));

    sqlite3_stmt *row =
        sql_first(transaction, "SELECT reserved FROM objects WHERE id = ?1 AND reserved > 0", VALUES(INTEGER(object)));
    if (row)
        answer_add(transaction, answer, "reserved", number(field_number(row, 0)));
    if (omitted < SHORE_OMIT_COLUMNS)
        describe_columns(transaction, object, omitted, answer);
    describe_children(transaction, object, answer);
    attributes_describe(transaction, object, answer);
}

static void describe_snapshots(struct transaction *transaction, json_t *answer)
{
    json_t *snapshots = json_array();

    sqlite3_stmt *row = sql_start(transaction,
                                  "SELECT objects.name, ifnull(value, 'null'), created FROM objects"
                                  " LEFT JOIN attributes ON owner = objects.id WHERE parent = ?1"
                                  " AND ifnull(value, '') NOT LIKE '\"/%' ORDER BY objects.id",
                                  VALUES(INTEGER(ROOT_SNAPSHOTS)));
    while (sql_next(transaction, row)) {
        answer_add(transaction, snapshots, NULL,
                   json_pack("{s:s, s:o, s:I}", "name", field_text(row, 0), "doid", field_json(row, 1), "created",
                             (json_int_t)field_number(row, 2)));
    }
    answer_add(transaction, answer, "snapshots", snapshots);
}

shore_status catalog_describe(void *instance, const shore_name *name, shore_omission omitted, json_t *reply)
{
    struct transaction transaction;

    transaction_read(&transaction, instance);
    int64_t object = names_object(&transaction, name, IF_ABSENT_FAIL);
    if (name->column) {
        struct column column = names_column(&transaction, &transaction.scratch, object, name->column, IF_ABSENT_FAIL);
        describe_column(&transaction, &column.public, omitted, reply);
    } else if (name->doid) {
        describe_object(&transaction, object, omitted, reply);
    } else {
        describe_children(&transaction, object, reply);
        describe_snapshots(&transaction, reply);
    }
    return transaction_end(&transaction);
}

shore_status catalog_describe_written(void *instance, const shore_name *name, shore_run run, json_t *reply)
{
    struct transaction transaction;
    json_t *ranges = json_array();

    transaction_read(&transaction, instance);
    int64_t object = names_object(&transaction, name, IF_ABSENT_FAIL);
    struct column column = names_column(&transaction, &transaction.scratch, object, name->column, IF_ABSENT_FAIL);
    describe_cells(&transaction, &column.public, reply);

    if (run.rows == SHORE_ALL_ROWS)
        run.rows = SHORE_ROW_LIMIT - run.row;
    struct runs written = gaps_written(&transaction, &column, run);
    for (size_t i = 0; i < written.count; i++)
        answer_add(&transaction, ranges, NULL,
                   json_pack("[o, o]", number(written.all[i].row), number(written.all[i].rows)));
    answer_add(&transaction, reply, "ranges", ranges);
    return transaction_end(&transaction);
}

shore_status catalog_find_attribute(void *instance, const shore_name *name, const char *key, json_t **value)
{
    struct transaction transaction;

    transaction_read(&transaction, instance);
    int64_t object = names_object(&transaction, name, IF_ABSENT_FAIL);
    json_auto_t *found = attributes_find(&transaction, object, key);
    shore_status status = transaction_end(&transaction);
    *value = status == SHORE_OK ? json_incref(found) : NULL;
    return status;
}

shore_status catalog_find_attributes(void *instance, int64_t column, const char *const *keys, json_t *attributes)
{
    struct transaction transaction;

    transaction_read(&transaction, instance);
    for (const char *const *key = keys; *key; key++) {
        json_t *value = attributes_find(&transaction, column, *key);
        if (value)
            answer_add(&transaction, attributes, *key, value);
    }
    return transaction_end(&transaction);
}

shore_status catalog_list_snapshots(void *instance, json_t *names)
{
    struct transaction transaction;

    transaction_read(&transaction, instance);
    list_children(&transaction, ROOT_SNAPSHOTS, names);
    return transaction_end(&transaction);
}
