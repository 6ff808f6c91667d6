/* The catalogue's tables. docs/format.md explains each field. */
#include "schema.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "connection.h"
#include "files.h"
#include "pages.h"

_Static_assert(PAGE_BYTES == 4096 && SCHEMA_VERSION == 1, "the text below has these numbers too");

static const char schema[] =
    "PRAGMA page_size = 4096;"
    "PRAGMA journal_mode = WAL;"
    "BEGIN IMMEDIATE;"

    "CREATE TABLE state (id INTEGER PRIMARY KEY, sequence INT, owner TEXT, identity TEXT, pace REAL,"
    " backed_up INT, backup_time REAL, spared_until INT);"
    "INSERT INTO state VALUES (1, 3, '', lower(hex(randomblob(8))), 0, 0, 0, 0);"
    "CREATE TABLE backends (name TEXT PRIMARY KEY, synced_through INT, verified INT, volatile INT,"
    " identity TEXT, home TEXT, home_inode INT, held INT, copied INT)"
    " WITHOUT ROWID;"

    "CREATE TABLE objects (id INTEGER PRIMARY KEY, parent INT, name TEXT, reserved INT DEFAULT 0,"
    " created INT DEFAULT (unixepoch()), UNIQUE (parent, name));"
    "INSERT INTO objects (id, parent, name) VALUES (1, 0, 'present'), (2, 0, 'snapshots'), (3, 0, 'sessions');"

    "CREATE TABLE columns (id INTEGER PRIMARY KEY, object INT, name TEXT, datatype INT, shape BLOB, dimensions TEXT,"
    " backend TEXT, rows INT DEFAULT 0, levels INT DEFAULT 0, overwritten INT DEFAULT 0, fragments INT DEFAULT 0,"
    " kept_placements INT DEFAULT 0, kept_bytes INT DEFAULT 0, cursor INT, due INT DEFAULT 0, last_put TEXT,"
    " on_put TEXT, on_get TEXT, UNIQUE (object, name));"
    "CREATE INDEX due_columns ON columns (id) WHERE due;"

    "CREATE TABLE attributes (id INTEGER PRIMARY KEY, owner INT, name TEXT, value TEXT, type TEXT,"
    " UNIQUE (owner, name));"

    "CREATE TABLE provenance (column INT, entry TEXT, sequence INT, first INT, last INT, PRIMARY KEY (column, entry))"
    " WITHOUT ROWID;"

    "CREATE TABLE extents (id INTEGER PRIMARY KEY, put INT, written INT, durable INT, backend TEXT, writer INT,"
    " file INT, offset INT, span INT, rows INT, placed_rows INT, size INT, variable INT, identity INT, block_size INT,"
    " box BLOB, raw_size INT, steps TEXT, codec TEXT, lossy INT, tile_rows INT, index_size INT, copy INT,"
    " original INT, tiling BLOB, checksums BLOB, statistics BLOB);"
    "CREATE INDEX extents_by_file ON extents (writer, file, offset);"
    "CREATE TABLE readings (extent INTEGER PRIMARY KEY, datatype INT, heat REAL, time INT);"

    "CREATE TABLE placements (column INT, level INT, row INT, sequence INT, extent INT, rows INT, skip INT,"
    " PRIMARY KEY (column, level, row, sequence, extent)) WITHOUT ROWID;"

    "CREATE TABLE loans (borrower INTEGER PRIMARY KEY, lender INT);"
    "CREATE INDEX loans_by_lender ON loans (lender);"

    "CREATE TABLE levels (level INTEGER PRIMARY KEY, reach INT);"
    "WITH RECURSIVE series (n) AS (VALUES (0) UNION ALL SELECT n + 1 FROM series WHERE n < 31)"
    " INSERT INTO levels SELECT n, 1 << (2 * n) FROM series;"

    "CREATE TABLE garbage (writer INT, file INT, offset INT, id INT, span INT, backend TEXT, died INT,"
    " PRIMARY KEY (backend, writer, file, offset, id)) WITHOUT ROWID;"
    "CREATE TRIGGER unplaced AFTER UPDATE OF placed_rows ON extents WHEN new.placed_rows = 0 BEGIN"
    " DELETE FROM extents WHERE id = new.id;"
    " DELETE FROM extents WHERE id = new.copy;"
    " DELETE FROM readings WHERE extent = new.id;"
    "END;"
    /* With OR FAIL, SQLite keeps no journal for undoing one statement; a failure undoes the whole transaction. */
    "CREATE TRIGGER gone AFTER DELETE ON extents BEGIN"
    " INSERT OR FAIL INTO garbage SELECT old.writer, old.file, old.offset, old.id, old.span, old.backend, sequence + 1"
    "  FROM state;"
    " UPDATE backends SET held = held - old.size, copied = copied - old.size * (old.original NOTNULL)"
    "  WHERE name = old.backend AND held NOTNULL;"
    "END;"

    "CREATE TABLE dropped (id INTEGER PRIMARY KEY, doid TEXT, column TEXT, snapshot TEXT, row INT, rows INT);"
    "CREATE TABLE writers (id INTEGER PRIMARY KEY, backend TEXT, ended INT, untidy INT);"
    "CREATE TABLE receipts (id TEXT PRIMARY KEY, serial INT, row INT, hour INT) WITHOUT ROWID;"
    "CREATE INDEX receipts_by_hour ON receipts (hour);"

    "CREATE TABLE records (kind TEXT, name TEXT, value TEXT, PRIMARY KEY (kind, name)) WITHOUT ROWID;"

    "PRAGMA user_version = 1;"
    "COMMIT";

/* An empty catalogue in place of a lost one would have every stored byte collected as garbage. */
static shore_status refuse_lost(const struct catalog *catalog)
{
    return catalog->host->fail(SHORE_DAMAGED,
                               "the catalogue %s is missing or empty; `shore restore` puts its backup in its place",
                               catalog->path);
}

shore_status schema_create_file(const struct catalog *catalog)
{
    static const char *const companions[] = {"lock", "shared"};
    char path[PATH_MAX];
    struct stat facts;
    bool taken = false;

    /* A process that creates the store makes these after the catalogue, so they are looked for before it. */
    for (size_t i = 0; catalog->host->store_is_new && !taken && i < SHORE_COUNT(companions); i++) {
        snprintf(path, sizeof path, "%s/%s", catalog->host->store, companions[i]);
        taken = lstat(path, &facts) == 0;
    }
    if (access(catalog->path, F_OK) == 0)
        return SHORE_OK;
    if (!catalog->host->store_is_new)
        return refuse_lost(catalog);
    if (taken)
        return catalog->host->fail(SHORE_EXISTS, "a new store would overwrite %s; move it, or choose another directory",
                                   path);

    /* SQLite would create it with no write permission for the group, whatever the umask. It is not opened, since
     * closing a descriptor drops the SQLite locks that another thread may have on the file by then. */
    if (mknod(catalog->path, S_IFREG | 0666, 0) != 0 && errno != EEXIST)
        return catalog->host->fail_errno(errno, "cannot create %s", catalog->path);

    /* A power loss must not leave the companions without it. */
    return file_sync(catalog->host, catalog->directory);
}

static int create_tables(struct connection *connection)
{
    int reserved = PAGE_CHECKSUM_BYTES;

    int code = sqlite3_file_control(connection->database, "main", SQLITE_FCNTL_RESERVE_BYTES, &reserved);
    if (code == SQLITE_OK)
        code = sqlite3_exec(connection->database, schema, NULL, NULL, NULL);
    return code == SQLITE_OK ? connection_sync(connection) : code;
}

static shore_status check_version(struct catalog *catalog, struct connection *connection)
{
    sqlite3_stmt *statement;

    int code = connection_prepare(connection, "PRAGMA user_version", &statement);
    if (code != SQLITE_OK || (code = sqlite3_step(statement)) != SQLITE_ROW)
        return connection_fail(catalog, connection, code);
    int version = sqlite3_column_int(statement, 0);
    sqlite3_reset(statement);

    if (version > SCHEMA_VERSION)
        return catalog->host->fail(SHORE_TOO_NEW,
                                   "the catalogue has version %d, but this SHORE reads up to version %d; upgrade SHORE",
                                   version, SCHEMA_VERSION);
    if (version > 0)
        return SHORE_OK;
    if (!catalog->is_new)
        return refuse_lost(catalog);
    code = create_tables(connection);
    return code == SQLITE_OK ? SHORE_OK : connection_fail(catalog, connection, code);
}

shore_status schema_prepare(struct catalog *catalog)
{
    struct connection *connection;

    shore_status status = connection_borrow(catalog, &connection);
    if (status != SHORE_OK)
        return status;
    status = check_version(catalog, connection);
    connection_return(catalog, connection);
    return status;
}
