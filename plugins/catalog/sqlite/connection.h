/* Each instance's pool of SQLite connections, none of which ever crosses a fork. */
#ifndef SHORE_SQLITE_CONNECTION_H
#define SHORE_SQLITE_CONNECTION_H

#include <sqlite3.h>

#include "catalog.h"
#include "frames.h"

/* Well above the number of statements in the source. */
enum {
    CONNECTION_STATEMENTS = 512
};

struct connection {
    struct connection *next;
    const shore_host *host;
    sqlite3 *database;
    double patience;     /* the time until which it waits for SQLite's locks */
    int checkpoint_from; /* pages in the log */
    size_t statement_count;
    struct {
        const char *sql;
        sqlite3_stmt *statement;
    } statements[CONNECTION_STATEMENTS];
    struct frames *frames;
};

/* Opens the instance's locks too, so that a fork finds them. Whatever the result, the caller calls connections_close.
 */
shore_status connections_open(struct catalog *catalog);
void connections_close(struct catalog *catalog);

/* A thread holds one connection at a time. A fork waits until it is returned. */
shore_status connection_borrow(struct catalog *catalog, struct connection **connection);
void connection_return(struct catalog *catalog, struct connection *connection);

/* A statement that is ready to be bound. `sql` is a literal: its address is the key of a cache. */
int connection_prepare(struct connection *connection, const char *sql, sqlite3_stmt **statement);

/* Makes every commit so far durable, whichever process made it. */
int connection_sync(struct connection *connection);

/* Sets the error message for an SQLite result code, and returns the status that fits. */
shore_status connection_fail(const struct catalog *catalog, struct connection *connection, int code);

#endif
