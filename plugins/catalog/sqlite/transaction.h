/* One transaction on the catalogue.
 *
 * Its first failure sticks: from then on statements do nothing and find nothing, and transaction_end rolls back and
 * returns that failure. So callers check only what they need to go on.
 */
#ifndef SHORE_SQLITE_TRANSACTION_H
#define SHORE_SQLITE_TRANSACTION_H

#include "connection.h"

enum {
    EVERY_COLUMN = -1
};

struct transaction {
    struct catalog *catalog;
    const shore_host *host;
    struct connection *connection;
    shore_status status;
    shore_arena scratch; /* lasts until the end */
    uint64_t sequence;   /* the last number drawn; ids, placements and commits all draw from it */
    bool writing;
    bool durable;                      /* set it to have the end sync the catalogue */
    bool named;                        /* set it if an object or a column gets a name */
    int64_t changed;                   /* set it to the column whose content changes, or EVERY_COLUMN */
    struct sqlite3_session *recording; /* for a journal */
    uint64_t began_at;
};

struct value {
    int type;
    int64_t integer;
    const void *data;
    size_t size;
};

/* Values for a statement's parameters ?1, ?2, ...; they must last while it runs. TEXT(NULL) is SQL's NULL. */
#define INTEGER(number) ((struct value){SQLITE_INTEGER, .integer = (int64_t)(number)})
#define TEXT(string) ((struct value){SQLITE_TEXT, .data = (string)})
#define BLOB(bytes, length) ((struct value){SQLITE_BLOB, .data = (bytes), .size = (length)})
#define VALUES(...) ((const struct value[]){__VA_ARGS__, {0}})

void transaction_read(struct transaction *transaction, struct catalog *catalog);
void transaction_write(struct transaction *transaction, struct catalog *catalog);
shore_status transaction_end(struct transaction *transaction);

/* The same as transaction_write, for the one that makes this boot the store's owner. */
void transaction_take_over(struct transaction *transaction, struct catalog *catalog);

static inline bool transaction_ok(const struct transaction *transaction)
{
    return transaction->status == SHORE_OK;
}

/* Fails the transaction, unless it has failed already. */
void transaction_fail(struct transaction *transaction, shore_status status, const char *format, ...) SHORE_PRINTF(3);

/* Does that for an SQLite result code, and returns transaction_ok. */
bool transaction_check(struct transaction *transaction, int code);

/* Returns `memory`, and fails the transaction if it is NULL. */
void *transaction_need(struct transaction *transaction, void *memory);

int64_t transaction_next_id(struct transaction *transaction);

/* `sql` is a literal; `values` may be NULL. The statement is valid until the same one is started again. */
sqlite3_stmt *sql_start(struct transaction *transaction, const char *sql, const struct value *values);
bool sql_next(struct transaction *transaction, sqlite3_stmt *statement);

/* A statement at its first row, or NULL if there is none. */
sqlite3_stmt *sql_first(struct transaction *transaction, const char *sql, const struct value *values);

/* Returns the number of rows that the statement changed. */
int64_t sql_run(struct transaction *transaction, const char *sql, const struct value *values);

/* The first field of the first row; 0 if there is none or it is NULL. */
int64_t sql_integer(struct transaction *transaction, const char *sql, const struct value *values);

static inline uint64_t field_number(sqlite3_stmt *statement, int field)
{
    return (uint64_t)sqlite3_column_int64(statement, field);
}

static inline const char *field_text(sqlite3_stmt *statement, int field)
{
    return (const char *)sqlite3_column_text(statement, field);
}

/* A copy in the arena, terminated if it is text. NULL for SQL's NULL. */
void *field_copy(struct transaction *transaction, shore_arena *arena, sqlite3_stmt *statement, int field);

/* Adds an item to an array in the arena, and returns the array, or NULL with a count of 0 if memory ran out. */
void *transaction_append(struct transaction *transaction, shore_arena *arena, void *array, size_t *count,
                         const void *item, size_t item_size);

#endif
