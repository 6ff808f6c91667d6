/* `shore backup`: renews the catalogue's backup, and copies the store. */
#include <errno.h>
#include <sys/stat.h>

#include "chosen_store.h"
#include "client/files.h"
#include "core/clock.h"
#include "files/paths.h"
#include "files/store_copy.h"
#include "files/workspace.h"
#include "join.h"
#include "output.h"
#include "restoring.h"

static shore_status renew(struct invocation *invocation)
{
    shore_status status = chosen_store_open(invocation, STORE_EXISTING);

    return status == SHORE_OK ? library_manage(invocation->store, "backup", NULL, NULL, json_object()) : status;
}

static shore_status make_copy(struct invocation *invocation, struct restoring *restoring, const char *path)
{
    const char *store = restoring->store;
    json_t *timeout = flag_value(invocation, "timeout");
    AUTO_WORKSPACE workspace = NULL;

    if (lstat(path, &(struct stat){0}) == 0)
        return fail(SHORE_EXISTS, "%s exists; a backup goes to a new directory", path);
    shore_status status = workspace_beside(path, &workspace);
    if (status != SHORE_OK)
        return status;

    SHORE_AUTO_FREE char *made = join(workspace, "/", "store");
    if (!made)
        return fail_memory();
    if (strncmp(made, store, strlen(store)) == 0 && made[strlen(store)] == '/')
        return fail(SHORE_INVALID, "%s is within the store", path);

    status = renew(invocation);
    if (status == SHORE_OK)
        status = store_copy(store, made, timeout ? json_number_value(timeout) : CLOCK_DEFAULT_TIMEOUT);
    if (status == SHORE_OK)
        status = restoring_run(restoring, made, SHORE_RESTORE_COPY, &(double){0});
    if (status == SHORE_OK)
        status = workspace_sync(made);
    if (status == SHORE_OK)
        status = files_rename_new(made, path);
    return status == SHORE_OK ? path_sync_name(path) : status;
}

/* That also tells of cells which are not in the store's directory. */
static shore_status check_copy(struct invocation *invocation, const char *path)
{
    SHORE_AUTO_FREE char *absolute = realpath(path, NULL);

    if (!absolute)
        return fail_errno(errno, "cannot resolve %s", path);

    shore_status status = chosen_store_redirect(invocation, absolute);
    if (status == SHORE_OK)
        status = check_command.run(invocation);
    return status == SHORE_OK ? SHORE_OK : fail(status, "the copy in %s: %s", path, error_message());
}

static shore_status run(struct invocation *invocation)
{
    const char *given = operand(invocation, 0);
    AUTO_RESTORING restoring = {0};

    if (!given) {
        shore_status status = renew(invocation);
        return status == SHORE_OK ? output_report(invocation, json_object()) : status;
    }

    SHORE_AUTO_FREE char *path = path_trim_slashes(given);
    shore_status status = path ? restoring_open(&restoring, invocation) : fail_memory();
    if (status == SHORE_OK)
        status = store_copy_check(restoring.site.config.values);
    if (status == SHORE_OK)
        status = make_copy(invocation, &restoring, path);
    return status == SHORE_OK ? check_copy(invocation, path) : status;
}

const struct command backup_command = {
    .name = "backup",
    .operands = "[DIRECTORY]",
    .most_operands = 1,
    .summary = "copy a store that is in use",
    .description =
        "Copies the store to a new DIRECTORY, which is a store too, and verifies every byte there. Others may\n"
        "use the store meanwhile. Without DIRECTORY it only renews the catalogue's backup in the store.",
    .run = run,
};
