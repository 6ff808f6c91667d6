/* Keeps a database in step with its journal. A change is one of SQLite's changesets. */
#include "working_copy.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "files.h"
#include "pages.h"

#define IMAGE_SUFFIX "-image"

struct builder {
    struct catalog *catalog;
    FILE *image;       /* until the first change */
    sqlite3 *database; /* from then on */
};

void working_copy_remove(const struct catalog *catalog)
{
    static const char *const suffixes[] = {"", "-wal", "-shm", "-journal", IMAGE_SUFFIX};

    for (size_t i = 0; i < SHORE_COUNT(suffixes); i++)
        unlink(path_with_suffix(catalog->directory, CATALOG_FILE, suffixes[i]).text);
}

static int open_alone(const struct catalog *catalog, sqlite3 **database)
{
    return sqlite3_open_v2(catalog->path, database, SQLITE_OPEN_READWRITE | SQLITE_OPEN_EXRESCODE, pages_vfs());
}

static shore_status checked(const struct catalog *catalog, sqlite3 *database, int code)
{
    if (code == SQLITE_ABORT)
        return catalog->host->fail(SHORE_DAMAGED, "a change in the catalogue's journal does not fit those before it");
    return code == SQLITE_OK ? SHORE_OK : connection_fail(catalog, &(struct connection){.database = database}, code);
}

/* The changes include what triggers did. */
static shore_status end_image(struct builder *builder)
{
    const struct catalog *catalog = builder->catalog;
    int result = fclose(builder->image);

    builder->image = NULL;
    if (result != 0)
        return catalog->host->fail_errno(errno, "cannot write %s", catalog->path);

    int code = open_alone(catalog, &builder->database);
    if (code == SQLITE_OK)
        code = sqlite3_db_config(builder->database, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
    if (code == SQLITE_OK)
        code = sqlite3_exec(builder->database, "BEGIN", NULL, NULL, NULL);
    return checked(catalog, builder->database, code);
}

static int refuse_conflict(void *context, int kind, sqlite3_changeset_iter *change)
{
    (void)context;
    (void)kind;
    (void)change;
    return SQLITE_CHANGESET_ABORT;
}

static shore_status read_entry(void *context, bool image, void *data, size_t size)
{
    struct builder *builder = context;
    struct catalog *catalog = builder->catalog;

    catalog->is_new = false;
    if (image && !builder->image)
        return checked(catalog, NULL, SQLITE_ABORT);
    if (image)
        return fwrite(data, size, 1, builder->image) == 1
                   ? SHORE_OK
                   : catalog->host->fail_errno(errno, "cannot write %s", catalog->path);

    shore_status status = builder->image ? end_image(builder) : SHORE_OK;
    if (status != SHORE_OK)
        return status;
    return checked(catalog, builder->database,
                   sqlite3changeset_apply(builder->database, (int)size, data, NULL, refuse_conflict, NULL));
}

shore_status working_copy_build(struct catalog *catalog)
{
    working_copy_remove(catalog);
    struct builder builder = {catalog, fopen(catalog->path, "wxe")};
    if (!builder.image)
        return catalog->host->fail_errno(errno, "cannot create %s", catalog->path);

    catalog->is_new = true;
    shore_status status = catalog->journal->replay(catalog->journal, read_entry, &builder);
    if (status == SHORE_OK && builder.image && !catalog->is_new)
        status = end_image(&builder);
    if (status == SHORE_OK && builder.database)
        status = checked(catalog, builder.database,
                         sqlite3_exec(builder.database, "COMMIT; PRAGMA journal_mode = WAL", NULL, NULL, NULL));

    if (builder.image)
        (void)fclose(builder.image);
    sqlite3_close(builder.database);
    return status;
}

void working_copy_record(struct transaction *transaction)
{
    if (!transaction_ok(transaction))
        return;

    transaction->began_at = transaction->sequence;
    int code = sqlite3session_create(transaction->connection->database, "main", &transaction->recording);
    transaction_check(transaction, code == SQLITE_OK ? sqlite3session_attach(transaction->recording, NULL) : code);
}

/* Another connection does not see what the open transaction has changed. */
static shore_status write_image(const struct catalog *catalog, const char *path)
{
    sqlite3 *database = NULL;
    char *sql = sqlite3_mprintf("VACUUM INTO %Q", path);

    int code = sql ? open_alone(catalog, &database) : SQLITE_NOMEM;
    if (code == SQLITE_OK)
        code = sqlite3_exec(database, sql, NULL, NULL, NULL);
    shore_status status = checked(catalog, database, code);
    sqlite3_close(database);
    sqlite3_free(sql);
    return status;
}

static shore_status send_image(const struct catalog *catalog, uint64_t sequence, const char *path)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    off_t size = file < 0 ? 0 : lseek(file, 0, SEEK_END);
    void *image = file < 0 ? MAP_FAILED : mmap(NULL, (size_t)size, PROT_READ, MAP_SHARED, file, 0);

    shore_status status = image == MAP_FAILED
                              ? catalog->host->fail_errno(errno, "cannot read %s", path)
                              : catalog->journal->replace(catalog->journal, sequence, image, (size_t)size);
    if (image != MAP_FAILED)
        munmap(image, (size_t)size);
    if (file >= 0)
        close(file);
    return status;
}

static shore_status renew_image(const struct catalog *catalog, uint64_t sequence)
{
    struct path path = path_with_suffix(catalog->directory, CATALOG_FILE, IMAGE_SUFFIX);

    unlink(path.text);
    shore_status status = write_image(catalog, path.text);
    if (status == SHORE_OK)
        status = send_image(catalog, sequence, path.text);
    unlink(path.text);
    return status;
}

bool working_copy_append(struct transaction *transaction)
{
    struct journal *journal = transaction->catalog->journal;
    void *change = NULL;
    int size = 0;

    if (transaction_ok(transaction))
        transaction_check(transaction, sqlite3session_changeset(transaction->recording, &size, &change));
    if (transaction->recording)
        sqlite3session_delete(transaction->recording);

    if (transaction_ok(transaction) && journal->wants_image(journal, transaction->began_at))
        transaction->status = renew_image(transaction->catalog, transaction->began_at);
    if (transaction_ok(transaction))
        transaction->status =
            journal->append(journal, transaction->began_at, transaction->sequence, change, (size_t)size);
    sqlite3_free(change);
    return transaction_ok(transaction);
}
