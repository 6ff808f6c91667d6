/* The MongoDB catalogue: the catalogue's journal is in MongoDB, and its working copy in the host's memory.
 *
 * So every transaction is the same code as in the SQLite catalogue, a read needs no round trip, and a commit needs one.
 */
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../../common/ram.h"
#include "../../common/settings.h"
#include "../sqlite/callbacks.h"
#include "../sqlite/instance.h"
#include "entries.h"

enum {
    DEFAULT_LEASE_SECONDS = 10
};

/* The file `journal` beside the working copy. */
struct mapped {
    struct tenure tenure;
    struct progress progress;
};

struct mongodb {
    struct journal journal; /* first */
    struct database database;
    struct owner owner;
    struct entries entries;
    struct mapped *mapped;
    bson_t *state; /* as the takeover left it */
    char directory[PATH_MAX];
};

static struct mongodb *mongodb_of(struct journal *journal)
{
    return (struct mongodb *)journal;
}

static shore_status enter(struct journal *journal, bool first)
{
    struct mongodb *mongodb = mongodb_of(journal);

    shore_status status =
        first ? owner_take_over(&mongodb->owner, &mongodb->state) : owner_confirm(&mongodb->owner, false);
    return status == SHORE_OK ? owner_start(&mongodb->owner) : status;
}

static shore_status replay(struct journal *journal, journal_reader *read, void *context)
{
    return entries_replay(&mongodb_of(journal)->entries, mongodb_of(journal)->state, read, context);
}

static void leave(struct journal *journal, bool last)
{
    owner_stop(&mongodb_of(journal)->owner);
    if (last)
        owner_resign(&mongodb_of(journal)->owner);
}

static shore_status confirm(struct journal *journal, bool ask)
{
    return owner_confirm(&mongodb_of(journal)->owner, ask);
}

static bool wants_image(struct journal *journal, uint64_t from)
{
    return entries_want_image(&mongodb_of(journal)->entries, from);
}

static shore_status replace(struct journal *journal, uint64_t from, const void *image, size_t size)
{
    return entries_replace(&mongodb_of(journal)->entries, from, image, size);
}

static shore_status append(struct journal *journal, uint64_t from, uint64_t to, const void *change, size_t size)
{
    return entries_append(&mongodb_of(journal)->entries, from, to, change, size);
}

static shore_status examine(struct journal *journal, char *detail, size_t size)
{
    const struct mongodb *mongodb = mongodb_of(journal);

    snprintf(detail, size, "%s, with a working copy in %s", mongodb->database.where, mongodb->directory);
    return confirm(journal, true);
}

static void destroy(struct journal *journal)
{
    struct mongodb *mongodb = mongodb_of(journal);

    if (mongodb->mapped)
        munmap(mongodb->mapped, sizeof *mongodb->mapped);
    if (mongodb->owner.shared_file >= 0)
        close(mongodb->owner.shared_file);
    bson_destroy(mongodb->state);
    database_close(&mongodb->database);
    free(mongodb);
}

static shore_status map_shared(struct mongodb *mongodb)
{
    const shore_host *host = mongodb->database.host;
    char path[PATH_MAX + 8];

    snprintf(path, sizeof path, "%s/journal", mongodb->directory);
    int file = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (file < 0)
        return host->fail_errno(errno, "cannot open %s", path);

    int number = posix_fallocate(file, 0, sizeof(struct mapped));
    void *memory = number ? MAP_FAILED : mmap(NULL, sizeof(struct mapped), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    number = number ? number : errno;
    mongodb->owner.shared_file = file;
    if (memory == MAP_FAILED)
        return host->fail_errno(number, "cannot map %s", path);

    mongodb->mapped = memory;
    mongodb->owner.tenure = &mongodb->mapped->tenure;
    mongodb->entries = (struct entries){&mongodb->owner, &mongodb->mapped->progress};
    return SHORE_OK;
}

static shore_status refuse_sqlite_store(const shore_host *host)
{
    char path[PATH_MAX];

    snprintf(path, sizeof path, "%s/" CATALOG_FILE, host->store);
    if (access(path, F_OK) != 0)
        return SHORE_OK;
    return host->fail(SHORE_BAD_CONFIG,
                      "the store has a catalogue already, %s; for one in MongoDB make a new store, and "
                      "move the objects there",
                      path);
}

static shore_status configure(struct mongodb *mongodb, const shore_host *host, json_t *config)
{
    const char *parent = RAM_PARENT;
    uint64_t lease = DEFAULT_LEASE_SECONDS;

    shore_status status = database_open(&mongodb->database, host, config);
    if (status == SHORE_OK)
        status = shore_check_keys(host, config, (const char *[]){"plugin", "url", "lease", "path", NULL});
    if (status == SHORE_OK)
        status = setting_count(host, config, "lease", 1, "a time in seconds", &lease);
    if (status == SHORE_OK)
        status = setting_text(host, config, "path", &parent);
    if (status == SHORE_OK)
        status = refuse_sqlite_store(host);
    if (status == SHORE_OK)
        status = ram_directory(host, parent, mongodb->database.where, mongodb->directory);

    mongodb->owner = (struct owner){&mongodb->database, .shared_file = -1, .lease = (int64_t)lease,
                                    .mutex = PTHREAD_MUTEX_INITIALIZER, .stopped = PTHREAD_COND_INITIALIZER};
    return status == SHORE_OK ? map_shared(mongodb) : status;
}

static shore_status mongodb_open(const shore_host *host, json_t *config, void **instance)
{
    struct mongodb *mongodb = calloc(1, sizeof *mongodb);
    if (!mongodb)
        return host->fail(SHORE_NO_MEMORY, "out of memory");
    mongodb->journal = (struct journal){enter, replay, leave, confirm, wants_image, replace, append, examine, destroy};

    shore_status status = configure(mongodb, host, config);
    if (status == SHORE_OK)
        return instance_open(host, mongodb->directory, &mongodb->journal, (struct catalog_settings){0}, instance);
    destroy(&mongodb->journal);
    return status;
}

SHORE_EXPORT const shore_catalog shore_plugin_descriptor = {
    .plugin = {SHORE_PLUGIN(catalog, "mongodb"), .open = mongodb_open, .close = catalog_close},
    CATALOG_CALLBACKS,
    .remote = true,
};
