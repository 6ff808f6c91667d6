/* The life of an instance of the catalogue. */
#include "instance.h"

#include <errno.h>
#include <sys/resource.h>

#include "callbacks.h"
#include "entrance.h"
#include "schema.h"
#include "transaction.h"

#define LOG_INDEX_SIZE SHORE_KIB(32)

static void destroy(struct catalog *catalog)
{
    if (catalog->journal)
        catalog->journal->destroy(catalog->journal);
    json_decref(catalog->reachable);
    free(catalog);
}

void catalog_close(void *instance)
{
    struct catalog *catalog = instance;

    entrance_leave(catalog);
    connections_close(catalog);
    shared_unmap(catalog->shared, catalog->shared_file);
    destroy(catalog);
}

/* SQLite sizes the index of its log by itself, which under a smaller limit would raise SIGXFSZ. */
static shore_status check_file_size_limit(const shore_host *host)
{
    struct rlimit limit;

    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < LOG_INDEX_SIZE)
        return host->fail_errno(EFBIG, "the file size limit leaves no room for a catalogue");
    return SHORE_OK;
}

static shore_status read_identity(struct catalog *catalog)
{
    struct transaction transaction;

    transaction_read(&transaction, catalog);
    sqlite3_stmt *row = sql_first(&transaction, "SELECT identity FROM state", NULL);
    if (row)
        snprintf(catalog->identity.text, sizeof catalog->identity.text, "%s", field_text(row, 0));
    return transaction_end(&transaction);
}

shore_status instance_open(const shore_host *host, const char *directory, struct journal *journal,
                           struct catalog_settings settings, void **instance)
{
    struct catalog *catalog = calloc(1, sizeof *catalog);
    if (!catalog) {
        if (journal)
            journal->destroy(journal);
        return host->fail(SHORE_NO_MEMORY, "out of memory");
    }
    *catalog = (struct catalog){host,
                                directory,
                                journal,
                                settings.moved_from,
                                settings.backs_up,
                                host->store_is_new,
                                .opened = host->now(),
                                .reachable = json_object(),
                                .reach_mutex = PTHREAD_MUTEX_INITIALIZER};
    snprintf(catalog->path, sizeof catalog->path, "%s/" CATALOG_FILE, directory);

    shore_status status = check_file_size_limit(host);
    if (status == SHORE_OK && !journal)
        status = schema_create_file(catalog);
    if (status != SHORE_OK) {
        destroy(catalog);
        return status;
    }

    status = connections_open(catalog);
    if (status == SHORE_OK)
        status = entrance_enter(catalog);
    if (status == SHORE_OK)
        status = read_identity(catalog);
    if (status == SHORE_OK) {
        *instance = catalog;
        return SHORE_OK;
    }

    SHORE_AUTO_FREE char *cause = strdup(host->error());
    catalog_close(catalog);
    return host->fail(status, "%s", cause ? cause : "out of memory");
}

shore_identity catalog_identity(void *instance)
{
    return ((struct catalog *)instance)->identity;
}

shore_status catalog_examine(void *instance, char *detail, size_t size)
{
    const struct catalog *catalog = instance;

    snprintf(detail, size, "%s", catalog->directory);
    return catalog->journal ? catalog->journal->examine(catalog->journal, detail, size) : SHORE_OK;
}
