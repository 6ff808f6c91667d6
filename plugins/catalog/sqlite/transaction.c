/* One transaction on the catalogue. */
#include "transaction.h"

#include <stdarg.h>

#include "working_copy.h"

void transaction_fail(struct transaction *transaction, shore_status status, const char *format, ...)
{
    SHORE_AUTO_FREE char *message = NULL;
    va_list arguments;

    if (!transaction_ok(transaction))
        return;
    va_start(arguments, format);
    if (vasprintf(&message, format, arguments) < 0)
        message = NULL;
    va_end(arguments);
    transaction->status = transaction->host->fail(status, "%s", message ? message : format);
}

void *transaction_need(struct transaction *transaction, void *memory)
{
    if (!memory)
        transaction_fail(transaction, SHORE_NO_MEMORY, "out of memory");
    return memory;
}

bool transaction_check(struct transaction *transaction, int code)
{
    if (code != SQLITE_OK && transaction_ok(transaction))
        transaction->status = connection_fail(transaction->catalog, transaction->connection, code);
    return transaction_ok(transaction);
}

static int bind(sqlite3_stmt *statement, int index, const struct value *value)
{
    if (value->type == SQLITE_INTEGER)
        return sqlite3_bind_int64(statement, index, value->integer);
    if (value->type == SQLITE_TEXT)
        return sqlite3_bind_text(statement, index, value->data, -1, SQLITE_STATIC);
    return sqlite3_bind_blob64(statement, index, value->size ? value->data : "", value->size, SQLITE_STATIC);
}

sqlite3_stmt *sql_start(struct transaction *transaction, const char *sql, const struct value *values)
{
    sqlite3_stmt *statement = NULL;

    if (!transaction_ok(transaction) ||
        !transaction_check(transaction, connection_prepare(transaction->connection, sql, &statement)))
        return NULL;
    for (int i = 0; values && values[i].type; i++)
        transaction_check(transaction, bind(statement, i + 1, &values[i]));
    return statement;
}

bool sql_next(struct transaction *transaction, sqlite3_stmt *statement)
{
    if (!transaction_ok(transaction))
        return false;

    int code = sqlite3_step(statement);
    if (code != SQLITE_ROW && code != SQLITE_DONE)
        transaction_check(transaction, code);
    return code == SQLITE_ROW;
}

sqlite3_stmt *sql_first(struct transaction *transaction, const char *sql, const struct value *values)
{
    sqlite3_stmt *statement = sql_start(transaction, sql, values);

    return sql_next(transaction, statement) ? statement : NULL;
}

int64_t sql_run(struct transaction *transaction, const char *sql, const struct value *values)
{
    sql_first(transaction, sql, values);
    return transaction_ok(transaction) ? sqlite3_changes64(transaction->connection->database) : 0;
}

int64_t sql_integer(struct transaction *transaction, const char *sql, const struct value *values)
{
    sqlite3_stmt *statement = sql_first(transaction, sql, values);

    return statement ? sqlite3_column_int64(statement, 0) : 0;
}

void *field_copy(struct transaction *transaction, shore_arena *arena, sqlite3_stmt *statement, int field)
{
    int type = sqlite3_column_type(statement, field);
    if (type == SQLITE_NULL)
        return NULL;

    const void *data = type == SQLITE_TEXT ? field_text(statement, field) : sqlite3_column_blob(statement, field);
    size_t size = (size_t)sqlite3_column_bytes(statement, field) + (type == SQLITE_TEXT);
    return transaction_need(transaction, data || size == 0 ? transaction->host->duplicate(arena, data, size) : NULL);
}

void *transaction_append(struct transaction *transaction, shore_arena *arena, void *array, size_t *count,
                         const void *item, size_t item_size)
{
    char *items = transaction_need(transaction, transaction->host->grow(arena, array, *count, item_size));

    if (items)
        memcpy(items + (*count)++ * item_size, item, item_size);
    else
        *count = 0;
    return items;
}

int64_t transaction_next_id(struct transaction *transaction)
{
    return (int64_t)++transaction->sequence;
}

/* Returns whether this boot owns the store. */
static bool begin(struct transaction *transaction, struct catalog *catalog, bool writing)
{
    *transaction = (struct transaction){.catalog = catalog, .host = catalog->host};
    transaction->status = catalog->journal ? catalog->journal->confirm(catalog->journal, false) : SHORE_OK;
    if (transaction_ok(transaction))
        transaction->status = connection_borrow(catalog, &transaction->connection);
    if (writing && transaction_ok(transaction)) {
        transaction->status = shared_lock_writers(catalog->host, catalog->shared);
        transaction->writing = transaction_ok(transaction);
    }

    sql_run(transaction, writing ? "BEGIN IMMEDIATE" : "BEGIN", NULL);
    sqlite3_stmt *state =
        sql_first(transaction, "SELECT sequence, owner = ?1 FROM state", VALUES(TEXT(catalog->host->boot)));
    if (!state) {
        transaction_fail(transaction, SHORE_DAMAGED, "the catalogue %s has lost its state", catalog->path);
        return false;
    }
    transaction->sequence = field_number(state, 0);
    catalog->seen = transaction->sequence;
    bool owned = field_number(state, 1);
    if (writing && catalog->journal)
        working_copy_record(transaction);
    return owned;
}

void transaction_read(struct transaction *transaction, struct catalog *catalog)
{
    begin(transaction, catalog, false);
}

void transaction_write(struct transaction *transaction, struct catalog *catalog)
{
    if (!begin(transaction, catalog, true))
        transaction_fail(transaction, SHORE_BUSY,
                         "another host has taken the store over, so its file system does not share locks; serve the "
                         "store from one host with the daemon, shored");
}

void transaction_take_over(struct transaction *transaction, struct catalog *catalog)
{
    begin(transaction, catalog, true);
    sql_run(transaction, "UPDATE state SET owner = ?1", VALUES(TEXT(catalog->host->boot)));
}

/* Before the commit, so that no process can see the change and still trust what it read ahead. */
static void announce_change(const struct transaction *transaction)
{
    struct shared *shared = transaction->catalog->shared;

    if (transaction->changed == EVERY_COLUMN)
        shared_announce_all(shared, transaction->sequence);
    else if (transaction->changed)
        shared->changed[transaction->changed % SHARED_COUNTERS] = transaction->sequence;
}

static void commit(struct transaction *transaction)
{
    struct connection *connection = transaction->connection;

    for (size_t i = 0; i < connection->statement_count; i++) {
        if (sqlite3_stmt_busy(connection->statements[i].statement))
            sqlite3_reset(connection->statements[i].statement);
    }
    if (transaction->writing) {
        sql_run(transaction, "UPDATE state SET sequence = ?1", VALUES(INTEGER(transaction_next_id(transaction))));
        if (transaction_ok(transaction))
            announce_change(transaction);
    }

    bool appended = transaction->writing && transaction->catalog->journal && working_copy_append(transaction);
    sqlite3_stmt *ending = sql_start(transaction, "COMMIT", NULL);
    int code = transaction_ok(transaction) ? frames_commit(connection->frames, ending) : SQLITE_DONE;
    transaction_check(transaction, code == SQLITE_DONE ? SQLITE_OK : code);
    if (appended && !transaction_ok(transaction))
        transaction->status = SHORE_IO; /* the next owner may find the change made */
    if (transaction_ok(transaction))
        transaction->catalog->seen = transaction->sequence;
    else if (!sqlite3_get_autocommit(connection->database))
        sqlite3_exec(connection->database, "ROLLBACK", NULL, NULL, NULL);
}

shore_status transaction_end(struct transaction *transaction)
{
    if (transaction->connection) {
        commit(transaction);
        if (transaction->writing) {
            transaction->catalog->has_written = true;
            shared_unlock_writers(transaction->catalog->shared);
            shared_count_commit(transaction->catalog->shared, transaction->named);
        }
        if (transaction->durable && !transaction->catalog->journal && transaction_ok(transaction))
            transaction_check(transaction, connection_sync(transaction->connection));
        connection_return(transaction->catalog, transaction->connection);
    }
    transaction->host->clear(&transaction->scratch);
    return transaction->status;
}
