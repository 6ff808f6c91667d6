/* Lets an instance into the store, unless another host has it open.
 *
 * What matters is that all share one kernel's memory, so a host is known by its boot id. The first to enter writes that
 * and the host's name into the lock file.
 */
#include "entrance.h"

#include <errno.h>
#include <unistd.h>

#include "schema.h"
#include "tiers.h"
#include "working_copy.h"

enum {
    OWNER_SIZE = 256
};

static shore_status check_host(struct catalog *catalog, bool first)
{
    const shore_host *host = catalog->host;
    char owner[OWNER_SIZE + 1] = "";
    char name[HOST_NAME_MAX + 1] = "";

    if (pread(catalog->locks.file, owner, OWNER_SIZE, 0) < 0)
        return host->fail_errno(errno, "cannot read %s/lock", catalog->directory);
    size_t length = strcspn(owner, " ");
    if (length == strlen(host->boot) && strncmp(owner, host->boot, length) == 0)
        return SHORE_OK;
    if (!first)
        return host->fail(SHORE_BUSY,
                          "the host \"%s\" has this store open, and a store directory serves one host at a time; to "
                          "share it, run the daemon there (shored --store DIR --listen URL) and open its URL",
                          owner + length + (owner[length] == ' '));

    gethostname(name, sizeof name - 1);
    memset(owner, 0, sizeof owner);
    snprintf(owner, sizeof owner, "%s %s", host->boot, name);
    if (pwrite(catalog->locks.file, owner, OWNER_SIZE, 0) != OWNER_SIZE)
        return host->fail_errno(errno, "cannot write %s/lock", catalog->directory);
    return SHORE_OK;
}

/* From here on the commits of an earlier owner fail, should it be alive behind locks that this host cannot see. */
static shore_status become_owner(struct catalog *catalog)
{
    struct transaction transaction;

    transaction_read(&transaction, catalog);
    bool owned = sql_integer(&transaction, "SELECT owner = ?1 FROM state", VALUES(TEXT(catalog->host->boot)));
    shore_status status = transaction_end(&transaction);
    if (status != SHORE_OK || owned)
        return status;

    transaction_take_over(&transaction, catalog);
    sql_run(&transaction, "UPDATE backends SET verified = NOT EXISTS (SELECT * FROM extents)", NULL);
    tiers_forget_volatile_copies(&transaction);
    return transaction_end(&transaction);
}

static shore_status enter_journal(struct catalog *catalog, bool first)
{
    shore_status status = catalog->journal->enter(catalog->journal, first);

    catalog->entered = status == SHORE_OK;
    catalog->is_new = false;
    return status == SHORE_OK && first ? working_copy_build(catalog) : status;
}

static shore_status enter_alone(struct catalog *catalog)
{
    bool first = !locks_held(&catalog->locks, LOCK_PRESENCE, 1);

    shore_status status = check_host(catalog, first);
    if (status == SHORE_OK)
        status = shared_map(catalog->host, catalog->directory, first, &catalog->shared, &catalog->shared_file);
    if (status == SHORE_OK && catalog->journal)
        status = enter_journal(catalog, first);
    if (status == SHORE_OK)
        status = schema_prepare(catalog);
    if (status == SHORE_OK)
        status = become_owner(catalog);
    if (status == SHORE_OK && first)
        shared_announce_all(catalog->shared, catalog->seen);
    return status == SHORE_OK ? locks_take(&catalog->locks, LOCK_PRESENCE, false, false) : status;
}

shore_status entrance_enter(struct catalog *catalog)
{
    shore_status status = locks_take(&catalog->locks, LOCK_ENTRANCE, true, true);
    if (status != SHORE_OK)
        return status;

    status = enter_alone(catalog);
    locks_drop(&catalog->locks, LOCK_ENTRANCE);
    return status;
}

/* The entrance stays locked until the locks are closed, so that nobody builds a working copy beside its connections. */
void entrance_leave(struct catalog *catalog)
{
    if (!catalog->entered)
        return;

    bool alone = locks_take(&catalog->locks, LOCK_ENTRANCE, true, true) == SHORE_OK;
    locks_drop(&catalog->locks, LOCK_PRESENCE);
    bool last = alone && !locks_held(&catalog->locks, LOCK_PRESENCE, 1);
    catalog->journal->leave(catalog->journal, last);
    if (last)
        working_copy_remove(catalog);
}
