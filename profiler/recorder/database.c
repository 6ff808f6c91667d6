/* Opens the profiling database for one transaction at a time, and replaces it if it is damaged.
 *
 * It is never synced and has no journal on the disk: measurements are not worth that, since they can be made again.
 */
#include "database.h"

#include <stdarg.h>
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

void visit_prepare(struct visit *visit, const char *sql)
{
    sqlite3_finalize(visit->statement);
    visit->statement = NULL;
    if (visit->code == SQLITE_OK)
        visit->code = sqlite3_prepare_v2(visit->database, sql, -1, &visit->statement, NULL);
}

void visit_bind(struct visit *visit, const char *types, ...)
{
    sqlite3_stmt *statement = visit->statement;
    va_list values;

    sqlite3_reset(statement);
    va_start(values, types);
    for (int i = 0; visit->code == SQLITE_OK && types[i]; i++) {
        if (types[i] == 'i')
            visit->code = sqlite3_bind_int64(statement, i + 1, va_arg(values, int64_t));
        else if (types[i] == 'f')
            visit->code = sqlite3_bind_double(statement, i + 1, va_arg(values, double));
        else
            visit->code = sqlite3_bind_text(statement, i + 1, va_arg(values, const char *), -1, SQLITE_STATIC);
    }
    va_end(values);
}

bool visit_step(struct visit *visit)
{
    int code = visit->code == SQLITE_OK ? sqlite3_step(visit->statement) : visit->code;

    if (code != SQLITE_ROW && code != SQLITE_DONE)
        visit->code = code;
    return code == SQLITE_ROW;
}

static void execute(struct visit *visit, const char *sql)
{
    if (visit->code == SQLITE_OK)
        visit->code = sqlite3_exec(visit->database, sql, NULL, NULL, NULL);
}

/* Returns the database's version, which is 0 if it is empty. */
static int begin(struct visit *visit, bool saving)
{
    const char *path = visit->recorder->path;

    /* SQLite would create it with no write permission for the group, whatever the umask. */
    if (saving)
        mknod(path, S_IFREG | 0666, 0);
    visit->code = sqlite3_open_v2(path, &visit->database, saving ? SQLITE_OPEN_READWRITE : SQLITE_OPEN_READONLY, NULL);
    if (visit->code == SQLITE_OK)
        sqlite3_busy_timeout(visit->database, saving ? SAVING_PATIENCE_MS : LOADING_PATIENCE_MS);
    execute(visit, saving ? begin_saving : "BEGIN");

    visit_prepare(visit, "PRAGMA user_version");
    int version = visit_step(visit) ? sqlite3_column_int(visit->statement, 0) : 0;
    sqlite3_reset(visit->statement);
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
    struct visit visit = {recorder};

    int version = begin(&visit, saving);
    bool known = version <= DATABASE_VERSION;
    if (saving && version == 0)
        execute(&visit, schema);
    if (saving && known)
        save_profile(&visit);
    else if (known && version != 0)
        load_profile(&visit);
    sqlite3_finalize(visit.statement);
    execute(&visit, "COMMIT");
    sqlite3_close(visit.database);

    if (!known)
        note_trouble(recorder, "a later SHORE has made it; upgrade SHORE, or remove the file");
    else if (saving || visit.code != SQLITE_OK)
        note_trouble(recorder, visit.code == SQLITE_OK ? "" : sqlite3_errstr(visit.code));
    return visit.code;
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
