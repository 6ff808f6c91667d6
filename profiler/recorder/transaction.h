/* One transaction on the profiling database, whose first failure sticks. From then on statements do nothing. */
#ifndef SHORE_RECORDER_TRANSACTION_H
#define SHORE_RECORDER_TRANSACTION_H

#include <sqlite3.h>
#include <stdarg.h>

#include "recorder.h"

struct transaction {
    struct recorder *recorder;
    sqlite3 *database;
    sqlite3_stmt *statement; /* the one in use */
    int code;
};

static inline void transaction_prepare(struct transaction *transaction, const char *sql)
{
    sqlite3_finalize(transaction->statement);
    transaction->statement = NULL;
    if (transaction->code == SQLITE_OK)
        transaction->code = sqlite3_prepare_v2(transaction->database, sql, -1, &transaction->statement, NULL);
}

/* Binds the statement's parameters: `i` is an int64_t, `f` a double and `s` a string. */
static inline void transaction_bind(struct transaction *transaction, const char *types, ...)
{
    sqlite3_stmt *statement = transaction->statement;
    va_list values;

    sqlite3_reset(statement);
    va_start(values, types);
    for (int i = 0; transaction->code == SQLITE_OK && types[i]; i++) {
        if (types[i] == 'i')
            transaction->code = sqlite3_bind_int64(statement, i + 1, va_arg(values, int64_t));
        else if (types[i] == 'f')
            transaction->code = sqlite3_bind_double(statement, i + 1, va_arg(values, double));
        else
            transaction->code = sqlite3_bind_text(statement, i + 1, va_arg(values, const char *), -1, SQLITE_STATIC);
    }
    va_end(values);
}

/* Whether there is another row. */
static inline bool transaction_step(struct transaction *transaction)
{
    int code = transaction->code == SQLITE_OK ? sqlite3_step(transaction->statement) : transaction->code;

    if (code != SQLITE_ROW && code != SQLITE_DONE)
        transaction->code = code;
    return code == SQLITE_ROW;
}

#endif
