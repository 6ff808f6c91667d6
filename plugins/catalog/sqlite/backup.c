/* Keeps a copy of the catalogue beside it.
 *
 * The collector spares all that this copy needs, so it and the store's other files are always a whole store. Whoever
 * copies those holds a shared flock on `backup.lock` meanwhile, and the copy then stays as it is.
 */
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <sys/file.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "callbacks.h"
#include "files.h"
#include "pages.h"
#include "transaction.h"

/* What a backup is taken to cost: these seconds, and its size at this many bytes a second. */
#define FIXED_COST 0.005
#define RATE 200e6

/* It is due after so many times its cost, or for so many times its size in garbage. */
#define DUE_AFTER 50
#define GARBAGE_FACTOR 8

/* In seconds beyond twice that. A handle that writes would have seen to it by then. */
#define OVERDUE_AFTER 45

enum {
    POLL_MICROSECONDS = 1000
};

struct standing {
    bool changed;
    bool is_first;
    double age;
    double size;
};

static double unix_time(void)
{
    struct timespec now;

    clock_gettime(CLOCK_REALTIME, &now);
    return shore_seconds(now);
}

static double read_size(struct transaction *transaction)
{
    return (double)sql_integer(transaction, "PRAGMA page_count", NULL) * PAGE_BYTES;
}

/* To record a backup is itself a commit. */
static struct standing read_standing(struct transaction *transaction)
{
    sqlite3_stmt *row = sql_first(transaction, "SELECT backed_up, backup_time FROM state", NULL);
    if (!row)
        return (struct standing){0};

    struct standing standing = {transaction->sequence > field_number(row, 0) + 1, field_number(row, 0) == 0,
                                fabs(unix_time() - sqlite3_column_double(row, 1))};
    if (standing.changed)
        standing.size = read_size(transaction);
    return standing;
}

static bool holds_much_garbage(struct transaction *transaction, const struct standing *standing)
{
    int64_t held =
        sql_integer(transaction, "SELECT sum(span) FROM garbage WHERE died > (SELECT backed_up FROM state)", NULL);

    return (double)held >= GARBAGE_FACTOR * standing->size;
}

static double period_of(const struct standing *standing)
{
    return DUE_AFTER * (FIXED_COST + standing->size / RATE);
}

static bool is_time(struct transaction *transaction, const struct standing *standing, shore_backup_time time)
{
    double period = period_of(standing);

    if (time == SHORE_BACKUP_NOW || !standing->changed)
        return time == SHORE_BACKUP_NOW;
    if (time == SHORE_BACKUP_OVERDUE)
        return !standing->is_first && standing->age >= 2 * period + OVERDUE_AFTER;
    return time == SHORE_BACKUP_SOON || standing->age >= period || holds_much_garbage(transaction, standing);
}

/* It leaves as much again, so that it never takes the room that the catalogue needs to record a deletion. */
static void require_room(struct transaction *transaction)
{
    double size = read_size(transaction);
    struct statvfs disk;

    if (statvfs(transaction->catalog->directory, &disk) == 0 &&
        (double)disk.f_bavail * (double)disk.f_frsize < 2 * size + (double)SHORE_MIB(1))
        transaction_fail(transaction, SHORE_NO_SPACE, "the disk has no room for it");
}

static void blame_copying(struct transaction *transaction, sqlite3 *copy, const char *path, int code)
{
    int number = code == SQLITE_FULL ? ENOSPC : 0;

    if (copy && number == 0)
        sqlite3_file_control(copy, "main", SQLITE_FCNTL_LAST_ERRNO, &number);
    if (number != 0)
        transaction->status = transaction->host->fail_errno(number, "cannot write %s", path);
    else if (code == SQLITE_IOERR_DATA || code == SQLITE_CORRUPT || code == SQLITE_NOMEM || code == SQLITE_IOERR_NOMEM)
        transaction_check(transaction, code);
    else
        transaction_fail(transaction, SHORE_IO, "cannot copy it to %s: %s", path, sqlite3_errstr(code));
}

/* Each page is verified as it is read, so a damaged catalogue never replaces a sound backup. */
static void copy_pages(struct transaction *transaction, const char *path)
{
    sqlite3 *copy = NULL;

    if (!transaction_ok(transaction) || (transaction->status = file_create(transaction->host, path)) != SHORE_OK)
        return;
    int code = sqlite3_open_v2(path, &copy, SQLITE_OPEN_READWRITE | SQLITE_OPEN_EXRESCODE, pages_vfs());
    if (code == SQLITE_OK)
        code = sqlite3_exec(copy, "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF", NULL, NULL, NULL);
    if (code == SQLITE_OK) {
        sqlite3_backup *backup = sqlite3_backup_init(copy, "main", transaction->connection->database, "main");

        code = backup ? sqlite3_backup_step(backup, -1) : sqlite3_errcode(copy);
        sqlite3_backup_finish(backup);
    }
    if (code != SQLITE_DONE)
        blame_copying(transaction, copy, path, code);
    sqlite3_close(copy);
}

/* Gives the sequence number of its state. One that replaces none need not be synced. */
static shore_status write_backup(struct catalog *catalog, bool always_synced, uint64_t *sequence)
{
    const shore_host *host = catalog->host;
    struct path partial = path_in(catalog->directory, BACKUP_FILE ".partial");
    struct path path = path_in(catalog->directory, BACKUP_FILE);
    bool synced = always_synced || access(path.text, F_OK) == 0;
    struct transaction transaction;

    transaction_read(&transaction, catalog);
    *sequence = transaction.sequence;
    require_room(&transaction);
    copy_pages(&transaction, partial.text);

    shore_status status = transaction_end(&transaction);
    if (status == SHORE_OK && synced)
        status = file_sync(host, partial.text);
    if (status == SHORE_OK)
        status = file_rename(host, partial.text, path.text);
    unlink(status == SHORE_OK ? path_in(catalog->directory, STALE_FILE).text : partial.text);
    return status == SHORE_OK && synced ? file_sync(host, catalog->directory) : status;
}

/* Its cells are about to be freed, so it must not pass for whole. */
static shore_status give_up(const struct catalog *catalog, const char *cause)
{
    const shore_host *host = catalog->host;
    struct path path = path_in(catalog->directory, BACKUP_FILE);

    if (access(path.text, F_OK) != 0)
        return SHORE_OK;
    host->log(host, SHORE_LOG_WARNING, "%s is given up: %s", path.text, cause);
    shore_status status = file_rename(host, path.text, path_in(catalog->directory, STALE_FILE).text);
    return status == SHORE_OK ? file_sync(host, catalog->directory) : status;
}

static shore_status record(struct catalog *catalog, uint64_t sequence)
{
    struct transaction transaction;

    transaction_write(&transaction, catalog);
    sql_run(&transaction, "UPDATE state SET backed_up = max(backed_up, ?1), backup_time = ?2 / 1e3",
            VALUES(INTEGER(sequence), INTEGER(unix_time() * 1e3)));
    return transaction_end(&transaction);
}

/* On a full disk, to free space matters more than the backup. */
static shore_status renew(struct catalog *catalog, shore_backup_time time)
{
    const shore_host *host = catalog->host;
    uint64_t sequence = 0;

    shore_status status = write_backup(catalog, time == SHORE_BACKUP_NOW, &sequence);
    if (status == SHORE_NO_SPACE && time != SHORE_BACKUP_NOW)
        status = give_up(catalog, "there is no room for a new one");
    if (status == SHORE_OK)
        status = record(catalog, sequence);
    return status == SHORE_OK ? SHORE_OK : host->fail(status, "backing the catalogue up: %s", host->error());
}

static shore_status lock_out_copiers(const struct catalog *catalog, int file, bool wait)
{
    const shore_host *host = catalog->host;
    double deadline = wait ? shore_seconds(host->deadline()) : 0;

    while (flock(file, LOCK_EX | LOCK_NB) != 0) {
        if (errno != EWOULDBLOCK)
            return host->fail_errno(errno, "cannot lock %s/backup.lock", catalog->directory);
        if (host->now() >= deadline)
            return host->fail(wait ? SHORE_TIMEOUT : SHORE_BUSY,
                              "it is being copied or renewed: %s/backup.lock is held", catalog->directory);
        usleep(POLL_MICROSECONDS);
    }
    return SHORE_OK;
}

static shore_status renew_alone(struct catalog *catalog, shore_backup_time time)
{
    const shore_host *host = catalog->host;
    struct path path = path_in(catalog->directory, "backup.lock");
    int file = open(path.text, O_RDWR | O_CREAT | O_CLOEXEC, 0666);

    /* Nobody holds a lock for which there is no room. */
    if (file < 0)
        return errno == ENOSPC || errno == EDQUOT ? renew(catalog, time)
                                                  : host->fail_errno(errno, "cannot open %s", path.text);

    shore_status status = lock_out_copiers(catalog, file, time == SHORE_BACKUP_NOW);
    bool is_held = status == SHORE_BUSY;
    if (status == SHORE_OK)
        status = renew(catalog, time);
    if (is_held && time == SHORE_BACKUP_SOON)
        host->log(host, SHORE_LOG_WARNING, "what the backup needs is not freed, since %s", host->error());

    /* A child that was forked meanwhile shares the open file. */
    flock(file, LOCK_UN);
    close(file);
    return is_held ? SHORE_OK : status;
}

/* A long job may be the store's last, so the end of one is backed up however young the backup is. */
static shore_status renew_if_due(struct catalog *catalog, shore_backup_time time, bool closing)
{
    struct transaction transaction;

    transaction_read(&transaction, catalog);
    struct standing standing = read_standing(&transaction);
    bool due = closing ? standing.changed && catalog->host->now() - catalog->opened >= period_of(&standing)
                       : is_time(&transaction, &standing, time);
    shore_status status = transaction_end(&transaction);
    return status == SHORE_OK && due ? renew_alone(catalog, time) : status;
}

shore_status catalog_back_up(void *instance, shore_backup_time time)
{
    struct catalog *catalog = instance;

    if (!catalog->backs_up && time == SHORE_BACKUP_NOW)
        return catalog->host->fail(SHORE_UNSUPPORTED, "the configuration has turned \"catalog.backup\" off");
    return catalog->backs_up ? renew_if_due(catalog, time, false)
                             : give_up(catalog, "the configuration has turned it off");
}

void catalog_back_up_and_close(void *instance)
{
    struct catalog *catalog = instance;
    const shore_host *host = catalog->host;
    bool is_inherited = catalog->locks.file < 0;

    if (catalog->backs_up && catalog->has_written && !is_inherited &&
        renew_if_due(catalog, SHORE_BACKUP_DUE, true) != SHORE_OK)
        host->log(host, SHORE_LOG_WARNING, "%s", host->error());
    catalog_close(catalog);
}
