/* Puts the backup in the place of a catalogue that is lost or damaged. */
#include <errno.h>
#include <fcntl.h>
#include <sqlite3.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "callbacks.h"
#include "files.h"
#include "pages.h"
#include "schema.h"

/* With no owner, the next open verifies what was not synced, as after a reboot. The sequence leaps over the numbers
 * that were drawn since, after an earlier restore too, so that no id or revision is used again. */
static const char adaptation[] = "UPDATE state SET owner = '', sequence = max(sequence + (1 << 32), unixepoch() << 20)";

static const char sparing[] = "UPDATE state SET spared_until = unixepoch('now', '+7 days')";

/* SQLite's own files belong to one state of the database, and would ruin any other. */
static const char *const suffixes[] = {"", "-wal", "-shm"};

static shore_status copy_file(const shore_host *host, const char *from, const char *to, double *made)
{
    int source = open(from, O_RDONLY | O_CLOEXEC);
    struct stat facts;

    if (source < 0)
        return host->fail_errno(errno, "cannot open the backup %s", from);
    int target = open(to, O_WRONLY | O_CLOEXEC);
    ssize_t sent = target >= 0 && fstat(source, &facts) == 0 ? 1 : -1;
    *made = sent > 0 ? shore_seconds(facts.st_mtim) : 0;
    while (sent > 0)
        sent = sendfile(target, source, NULL, SHORE_MIB(64));

    shore_status status = sent < 0 ? host->fail_errno(errno, "cannot copy %s to %s", from, to) : SHORE_OK;
    if (target >= 0)
        close(target);
    close(source);
    return status;
}

/* For sqlite3_exec: keeps the first field of a row. */
static int keep_text(void *text, int count, char **fields, char **names)
{
    (void)count;
    (void)names;
    snprintf(text, PATH_MAX, "%s", fields[0] ? fields[0] : "");
    return 0;
}

static shore_status adapt(const shore_host *host, sqlite3 *database, shore_restoration manner)
{
    char found[PATH_MAX] = "";

    int code = sqlite3_exec(database, "PRAGMA user_version", keep_text, found, NULL);
    if (code == SQLITE_OK && strtol(found, NULL, 10) > SCHEMA_VERSION)
        return host->fail(SHORE_TOO_NEW,
                          "the backup has version %s, but this SHORE reads up to version %d; upgrade SHORE", found,
                          SCHEMA_VERSION);
    if (code == SQLITE_OK)
        code = sqlite3_exec(database, "PRAGMA integrity_check(1)", keep_text, found, NULL);
    if (code == SQLITE_OK && strcmp(found, "ok") != 0)
        return host->fail(SHORE_DAMAGED, "the backup is damaged: %s", found);
    if (code == SQLITE_OK)
        code = sqlite3_exec(database, adaptation, NULL, NULL, NULL);
    if (code == SQLITE_OK && manner != SHORE_RESTORE_COPY)
        code = sqlite3_exec(database, sparing, NULL, NULL, NULL);
    if (code == SQLITE_OK)
        code = sqlite3_exec(database, "PRAGMA wal_checkpoint(TRUNCATE)", NULL, NULL, NULL);
    if (code == SQLITE_FULL || code == SQLITE_NOMEM)
        return host->fail_errno(code == SQLITE_FULL ? ENOSPC : ENOMEM, "cannot prepare the backup");
    return code == SQLITE_OK ? SHORE_OK
                             : host->fail(SHORE_DAMAGED, "the backup is damaged: %s", sqlite3_errmsg(database));
}

static void discard(const char *directory, const char *name)
{
    for (size_t i = 0; i < SHORE_COUNT(suffixes); i++)
        unlink(path_with_suffix(directory, name, suffixes[i]).text);
}

static shore_status prepare(const shore_host *host, const char *directory, const char *name, shore_restoration manner,
                            double *made)
{
    struct path path = path_in(directory, name);
    sqlite3 *database = NULL;

    discard(directory, name);
    shore_status status = file_create(host, path.text);
    if (status == SHORE_OK)
        status = copy_file(host, path_in(directory, BACKUP_FILE).text, path.text, made);
    if (status != SHORE_OK)
        return status;

    int code = sqlite3_open_v2(path.text, &database, SQLITE_OPEN_READWRITE, pages_vfs());
    status = code == SQLITE_OK ? adapt(host, database, manner)
                               : host->fail(SHORE_IO, "cannot open %s: %s", path.text, sqlite3_errstr(code));
    sqlite3_close(database);
    return status == SHORE_OK ? file_sync(host, path.text) : status;
}

/* The database goes first, since without its log it would pass for whole. */
static shore_status set_aside(const shore_host *host, const char *directory)
{
    char name[sizeof "catalog.replaced-00000000"];
    shore_status status = SHORE_OK;

    snprintf(name, sizeof name, "catalog.replaced-%08x", arc4random());
    for (size_t i = 0; status == SHORE_OK && i < SHORE_COUNT(suffixes); i++) {
        struct path from = path_with_suffix(directory, CATALOG_FILE, suffixes[i]);

        if (access(from.text, F_OK) == 0)
            status = file_rename(host, from.text, path_with_suffix(directory, name, suffixes[i]).text);
        if (status == SHORE_OK)
            status = file_sync(host, directory);
    }
    return status;
}

static shore_status restore_alone(const shore_host *host, const char *directory, shore_restoration manner, double *made)
{
    static const char partial[] = CATALOG_FILE ".partial";
    struct path path = path_in(directory, CATALOG_FILE);
    struct stat facts;

    if (manner != SHORE_RESTORE_OVER && stat(path.text, &facts) == 0 && facts.st_size > 0)
        return host->fail(SHORE_EXISTS,
                          "%s is there; --overwrite sets it aside, and gives up every change since the backup",
                          path.text);

    if (access(path_in(directory, BACKUP_FILE).text, F_OK) != 0 &&
        access(path_in(directory, STALE_FILE).text, F_OK) == 0)
        return host->fail(SHORE_DAMAGED,
                          "there is only " STALE_FILE
                          ", some of whose cells have been freed; to use it anyway, rename it to " BACKUP_FILE);

    shore_status status = prepare(host, directory, partial, manner, made);
    if (status == SHORE_OK)
        status = set_aside(host, directory);
    if (status == SHORE_OK)
        status = file_rename(host, path_in(directory, partial).text, path.text);
    discard(directory, partial);
    return status == SHORE_OK ? file_sync(host, directory) : status;
}

shore_status catalog_restore(const shore_host *host, const char *directory, shore_restoration manner, double *made)
{
    struct locks locks;

    shore_status status = locks_open(&locks, host, directory);
    if (status == SHORE_OK)
        status = locks_take(&locks, LOCK_ENTRANCE, true, true);
    if (status == SHORE_OK && locks_held(&locks, LOCK_PRESENCE, 1))
        status = host->fail(SHORE_BUSY, "the store is open; end its daemon and every program that uses it");
    if (status == SHORE_OK)
        status = restore_alone(host, directory, manner, made);
    locks_close(&locks);
    return status;
}
