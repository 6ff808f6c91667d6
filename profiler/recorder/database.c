/* Opens the profiling database for one transaction at a time, and replaces it if it is damaged.
 *
 * It is never synced and has no journal on the disk: measurements are not worth that, since they can be made again.
 */
#include "database.h"

#include <sys/stat.h>
#include <unistd.h>

enum {
    DATABASE_VERSION = 1,
    SAVING_PATIENCE_MS = 100,
    LOADING_PATIENCE_MS = 10
};

/* At most 16 MiB. */
static const char begin_saving[] =
    "PRAGMA journal_mode = MEMORY; PRAGMA synchronous = OFF; PRAGMA max_page_count = 4096; BEGIN IMMEDIATE";

static const char schema[] =
    "CREATE TABLE samples (id INTEGER PRIMARY KEY, origin INT, time REAL, operation TEXT, backend TEXT, durable INT,"
    " size_class INT, bytes INT, seconds REAL, storing REAL, datatype TEXT, writers INT, mpi_size INT, stages TEXT);"
    "CREATE INDEX samples_by_kind ON samples (size_class, backend, operation, durable, time);"
    "CREATE TABLE tallies (operation TEXT, stage TEXT, backend TEXT, tasks REAL, failures REAL, bytes REAL,"
    " seconds REAL, UNIQUE (operation, stage, backend));"
    "CREATE TABLE outages (backend TEXT PRIMARY KEY, time REAL, respite REAL, error TEXT) WITHOUT ROWID;"
    "CREATE TABLE writers (origin INTEGER PRIMARY KEY, time REAL);"
    "PRAGMA user_version = 1";

/* Held while a connection is open. A forked child would inherit SQLite's record of its locks without the locks. */
static pthread_mutex_t connection_mutex = PTHREAD_MUTEX_INITIALIZER;

static void lock_connection(void)
{
    pthread_mutex_lock(&connection_mutex);
}

static void unlock_connection(void)
{
    pthread_mutex_unlock(&connection_mutex);
}

__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(lock_connection, unlock_connection, unlock_connection);
}

static void execute(struct transaction *transaction, const char *sql)
{
    if (transaction->code == SQLITE_OK)
        transaction->code = sqlite3_exec(transaction->database, sql, NULL, NULL, NULL);
}

/* Returns the database's version, which is 0 if it is empty. */
static int begin(struct transaction *transaction, bool saving)
{
    const char *path = transaction->recorder->path;

    /* SQLite would create it with no write permission for the group, whatever the umask. */
    if (saving)
        mknod(path, S_IFREG | 0666, 0);
    transaction->code =
        sqlite3_open_v2(path, &transaction->database, saving ? SQLITE_OPEN_READWRITE : SQLITE_OPEN_READONLY, NULL);
    if (transaction->code == SQLITE_OK)
        sqlite3_busy_timeout(transaction->database, saving ? SAVING_PATIENCE_MS : LOADING_PATIENCE_MS);
    execute(transaction, saving ? begin_saving : "BEGIN");

    transaction_prepare(transaction, "PRAGMA user_version");
    int version = transaction_step(transaction) ? sqlite3_column_int(transaction->statement, 0) : 0;
    sqlite3_reset(transaction->statement);
    return version;
}

static void note_trouble(struct recorder *recorder, const char *trouble)
{
    pthread_mutex_lock(&recorder->profile.mutex);
    snprintf(recorder->trouble, sizeof recorder->trouble, "%s", trouble);
    pthread_mutex_unlock(&recorder->profile.mutex);
}

/* Returns an SQLite result code. */
static int transact(struct recorder *recorder, bool saving)
{
    struct transaction transaction = {recorder};

    int version = begin(&transaction, saving);
    bool known = version <= DATABASE_VERSION;
    if (saving && version == 0)
        execute(&transaction, schema);
    if (saving && known)
        save_profile(&transaction);
    else if (known && version != 0)
        load_profile(&transaction);
    sqlite3_finalize(transaction.statement);
    execute(&transaction, "COMMIT");
    sqlite3_close(transaction.database);

    if (!known)
        note_trouble(recorder, "a later SHORE has made it; upgrade SHORE, or remove the file");
    else if (saving || transaction.code != SQLITE_OK)
        note_trouble(recorder, transaction.code == SQLITE_OK ? "" : sqlite3_errstr(transaction.code));
    return transaction.code;
}

static void load(struct recorder *recorder)
{
    if (*recorder->path && access(recorder->path, F_OK) == 0)
        transact(recorder, false);
    recorder->recalled = true;
}

void database_load(struct recorder *recorder)
{
    lock_connection();
    load(recorder);
    unlock_connection();
}

/* The last is what a missing table gives. A file that a user has named may be something else of theirs. */
static bool is_to_be_replaced(const struct recorder *recorder, int code)
{
    return !recorder->configured_path && (code == SQLITE_CORRUPT || code == SQLITE_NOTADB || code == SQLITE_ERROR);
}

void database_save(struct recorder *recorder)
{
    const shore_host *host = recorder->host;

    lock_connection();
    int code = transact(recorder, true);
    if (is_to_be_replaced(recorder, code) && unlink(recorder->path) == 0) {
        host->log(host, SHORE_LOG_WARNING, "%s is damaged, so measuring starts anew", recorder->path);
        code = transact(recorder, true);
    }
    if (code != SQLITE_OK)
        host->log(host, SHORE_LOG_INFO, "cannot save measurements in %s: %s", recorder->path, sqlite3_errstr(code));
    if (!recorder->stopping)
        load(recorder);
    unlock_connection();
}
