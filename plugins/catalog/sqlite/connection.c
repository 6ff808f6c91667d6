/* Each instance's pool of SQLite connections.
 *
 * SQLite keeps process-wide records of the locks that it holds. A forked child would inherit the records without the
 * locks, and even its new connections would trust them. So before a fork every connection is closed.
 */
#include "connection.h"

#include <errno.h>
#include <unistd.h>

#include "pages.h"

enum {
    MAX_CONNECTIONS = 8,
    CHECKPOINT_PAGES = 2000,
    CHECKPOINT_RETRY_PAGES = 500,
    BUSY_PAUSE_MICROSECONDS = 200
};

/* How long a checkpoint waits for readers, in seconds, while all writers wait for it. */
#define CHECKPOINT_PATIENCE 0.02

static pthread_rwlock_t fork_gate = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
static pthread_mutex_t instances_mutex = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, catalog) instances;

static void destroy(struct connection *connection)
{
    for (size_t i = 0; i < connection->statement_count; i++)
        sqlite3_finalize(connection->statements[i].statement);
    sqlite3_close(connection->database);
    free(connection->frames);
    free(connection);
}

/* With `checkpoint`, the last connection to the store merges the log into the database. */
static void close_idle(struct catalog *catalog, bool checkpoint)
{
    while (catalog->idle) {
        struct connection *connection = catalog->idle;
        catalog->idle = connection->next;
        catalog->connections--;
        sqlite3_db_config(connection->database, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, !checkpoint, NULL);
        destroy(connection);
    }
}

static void before_fork(void)
{
    struct catalog *catalog;

    pthread_rwlock_wrlock(&fork_gate);
    LIST_FOREACH(catalog, &instances, link)
        close_idle(catalog, false);
}

static void after_fork_in_parent(void)
{
    pthread_rwlock_unlock(&fork_gate);
}

static void after_fork_in_child(void)
{
    struct catalog *catalog;

    LIST_FOREACH(catalog, &instances, link)
        locks_abandon(&catalog->locks);
    LIST_INIT(&instances);
    fork_gate = (pthread_rwlock_t)PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
}

static void watch_forks(void)
{
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}

shore_status connections_open(struct catalog *catalog)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, watch_forks);
    pthread_mutex_init(&catalog->mutex, NULL);
    pthread_cond_init(&catalog->returned, NULL);

    pthread_rwlock_rdlock(&fork_gate);
    shore_status status = locks_open(&catalog->locks, catalog->host, catalog->directory);
    pthread_mutex_lock(&instances_mutex);
    LIST_INSERT_HEAD(&instances, catalog, link);
    pthread_mutex_unlock(&instances_mutex);
    pthread_rwlock_unlock(&fork_gate);
    return status;
}

void connections_close(struct catalog *catalog)
{
    pthread_rwlock_rdlock(&fork_gate);
    pthread_mutex_lock(&instances_mutex);
    LIST_REMOVE(catalog, link);
    pthread_mutex_unlock(&instances_mutex);
    close_idle(catalog, !catalog->journal);
    locks_close(&catalog->locks);
    pthread_rwlock_unlock(&fork_gate);
}

static int wait_while_patient(void *context, int attempts)
{
    const struct connection *connection = context;

    (void)attempts;
    if (connection->host->now() > connection->patience)
        return false;
    usleep(BUSY_PAUSE_MICROSECONDS);
    return true;
}

static void ask_reachable(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    struct catalog *catalog = sqlite3_user_data(context);
    SHORE_LOCKED(&catalog->reach_mutex);

    (void)count;
    sqlite3_result_int(context,
                       json_object_get(catalog->reachable, (const char *)sqlite3_value_text(arguments[0])) != NULL);
}

static void ask_covers(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    const char *prefix = (const char *)sqlite3_value_text(arguments[0]);

    (void)count;
    sqlite3_result_int(context, prefix && shore_covers(prefix, (const char *)sqlite3_value_text(arguments[1])));
}

/* SQLite's own checkpoints never wait, so readers that overlap would let the log grow without end. */
static int checkpoint_when_long(void *context, sqlite3 *database, const char *name, int pages)
{
    struct connection *connection = context;

    if (pages < CHECKPOINT_PAGES)
        connection->checkpoint_from = CHECKPOINT_PAGES;
    if (pages < connection->checkpoint_from)
        return SQLITE_OK;

    connection->patience = connection->host->now() + CHECKPOINT_PATIENCE;
    int code = sqlite3_wal_checkpoint_v2(database, name, SQLITE_CHECKPOINT_RESTART, NULL, NULL);
    connection->checkpoint_from = code == SQLITE_OK ? CHECKPOINT_PAGES : pages + CHECKPOINT_RETRY_PAGES;
    return SQLITE_OK;
}

static shore_status connect(struct catalog *catalog, struct connection **out)
{
    struct connection *connection = calloc(1, sizeof *connection);
    if (!connection || !(connection->frames = malloc(sizeof *connection->frames))) {
        free(connection);
        return catalog->host->fail(SHORE_NO_MEMORY, "out of memory");
    }
    connection->host = catalog->host;
    connection->patience = shore_seconds(catalog->host->deadline());

    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX | SQLITE_OPEN_EXRESCODE;
    int code = sqlite3_open_v2(catalog->path, &connection->database, flags, pages_vfs());
    if (code == SQLITE_OK)
        code = sqlite3_create_function(connection->database, "reachable", 1, SQLITE_UTF8, catalog, ask_reachable, NULL,
                                       NULL);
    if (code == SQLITE_OK)
        code = sqlite3_create_function(connection->database, "covers", 2, SQLITE_UTF8, NULL, ask_covers, NULL, NULL);
    if (code == SQLITE_OK) {
        sqlite3_busy_handler(connection->database, wait_while_patient, connection);
        sqlite3_wal_hook(connection->database, checkpoint_when_long, connection);
        code = sqlite3_exec(connection->database, "PRAGMA synchronous = NORMAL; PRAGMA journal_size_limit = 16777216",
                            NULL, NULL, NULL);
    }
    if (code != SQLITE_OK) {
        shore_status status = connection_fail(catalog, connection, code);
        destroy(connection);
        return status;
    }
    *out = connection;
    return SHORE_OK;
}

static shore_status take_or_connect(struct catalog *catalog, struct connection **connection)
{
    struct timespec deadline = catalog->host->deadline();

    while (!catalog->idle && catalog->connections == MAX_CONNECTIONS) {
        if (pthread_cond_clockwait(&catalog->returned, &catalog->mutex, CLOCK_MONOTONIC, &deadline) == ETIMEDOUT)
            return catalog->host->fail(SHORE_TIMEOUT, "timed out waiting for a connection to the catalogue");
    }
    if (catalog->idle) {
        *connection = catalog->idle;
        catalog->idle = (*connection)->next;
        (*connection)->patience = shore_seconds(deadline);
        return SHORE_OK;
    }

    shore_status status = connect(catalog, connection);
    catalog->connections += status == SHORE_OK;
    return status;
}

shore_status connection_borrow(struct catalog *catalog, struct connection **connection)
{
    pthread_rwlock_rdlock(&fork_gate);
    pthread_mutex_lock(&catalog->mutex);
    shore_status status = take_or_connect(catalog, connection);
    pthread_mutex_unlock(&catalog->mutex);
    if (status != SHORE_OK)
        pthread_rwlock_unlock(&fork_gate);
    return status;
}

void connection_return(struct catalog *catalog, struct connection *connection)
{
    /* Even a rollback can run out of memory, and its transaction would then hold up every writer. */
    if (!sqlite3_get_autocommit(connection->database)) {
        destroy(connection);
        connection = NULL;
    }

    pthread_mutex_lock(&catalog->mutex);
    if (connection) {
        connection->next = catalog->idle;
        catalog->idle = connection;
    } else {
        catalog->connections--;
    }
    pthread_cond_signal(&catalog->returned);
    pthread_mutex_unlock(&catalog->mutex);
    pthread_rwlock_unlock(&fork_gate);
}

int connection_prepare(struct connection *connection, const char *sql, sqlite3_stmt **statement)
{
    for (size_t i = 0; i < connection->statement_count; i++) {
        if (connection->statements[i].sql == sql) {
            *statement = connection->statements[i].statement;
            sqlite3_reset(*statement);
            return SQLITE_OK;
        }
    }
    if (connection->statement_count == CONNECTION_STATEMENTS)
        return SQLITE_INTERNAL;

    int code = sqlite3_prepare_v3(connection->database, sql, -1, SQLITE_PREPARE_PERSISTENT, statement, NULL);
    if (code == SQLITE_OK) {
        connection->statements[connection->statement_count].sql = sql;
        connection->statements[connection->statement_count++].statement = *statement;
    }
    return code;
}

/* Syncing the log after the commit, rather than in it, lets other writers go on meanwhile. */
int connection_sync(struct connection *connection)
{
    sqlite3_file *log = NULL;

    int code = sqlite3_file_control(connection->database, "main", SQLITE_FCNTL_JOURNAL_POINTER, &log);
    if (code != SQLITE_OK)
        return code;
    return log && log->pMethods ? log->pMethods->xSync(log, SQLITE_SYNC_NORMAL | SQLITE_SYNC_DATAONLY) : SQLITE_MISUSE;
}

shore_status connection_fail(const struct catalog *catalog, struct connection *connection, int code)
{
    const shore_host *host = catalog->host;
    int number = sqlite3_system_errno(connection->database);
    int kind = code & 0xFF;

    if (code == SQLITE_IOERR_DATA || kind == SQLITE_CORRUPT || kind == SQLITE_NOTADB)
        return host->fail(SHORE_DAMAGED, "the catalogue %s is damaged: %s", catalog->path,
                          code == SQLITE_IOERR_DATA ? "a page fails its checksum" : sqlite3_errstr(code));
    if (kind == SQLITE_FULL)
        return host->fail(SHORE_NO_SPACE, "the catalogue %s: no space left on the device, or under the file size limit",
                          catalog->path);
    if (kind == SQLITE_NOMEM || code == SQLITE_IOERR_NOMEM)
        number = ENOMEM;
    else if (kind == SQLITE_BUSY)
        number = ETIMEDOUT;
    else if (kind == SQLITE_READONLY)
        number = EACCES;
    else if (code == SQLITE_IOERR_FSYNC)
        number = EIO; /* whatever the cause, the commit may have happened */
    else if (number == 0 || (kind != SQLITE_IOERR && kind != SQLITE_CANTOPEN))
        return host->fail(SHORE_IO, "the catalogue %s: %s", catalog->path, sqlite3_errmsg(connection->database));
    return host->fail_errno(number, "the catalogue %s", catalog->path);
}
