/* `shore restore`: puts the catalogue's backup in its place. */
#include <errno.h>
#include <fnmatch.h>
#include <fts.h>
#include <time.h>
#include <unistd.h>

#include "chosen_store.h"
#include "files/store_copy.h"
#include "output.h"
#include "restoring.h"

/* One may be newer than the backup, and would show freed cells as if they were data. */
static shore_status withdraw_published(const char *directory)
{
    FTS *walk = fts_open((char *[]){(char *)directory, NULL}, FTS_LOGICAL, NULL);
    shore_status status = walk ? SHORE_OK : fail_errno(errno, "cannot list %s", directory);

    for (FTSENT *entry; status == SHORE_OK && (entry = fts_read(walk));) {
        if (entry->fts_level < 2)
            continue;
        fts_set(walk, entry, FTS_SKIP);
        if (fnmatch(PUBLISHED_FILES, entry->fts_name, 0) != 0)
            continue;
        output_warning("removed %s; publish its object again", entry->fts_path);
        status = unlink(entry->fts_path) == 0 ? SHORE_OK : fail_errno(errno, "cannot remove %s", entry->fts_path);
    }
    if (walk)
        fts_close(walk);
    return status;
}

static shore_status report(const struct invocation *invocation, double made)
{
    time_t seconds = (time_t)made;
    char date[64] = "";
    struct tm fields;

    if (flag_value(invocation, "json"))
        return output_report(invocation, json_pack("{sf}", "made", made));
    if (localtime_r(&seconds, &fields))
        strftime(date, sizeof date, "%F %T %Z", &fields);
    output_line(stdout, "restored the catalogue of %s; `shore check` verifies its cells", date);
    return SHORE_OK;
}

static shore_status run(struct invocation *invocation)
{
    AUTO_RESTORING restoring = {0};
    double made = 0;

    shore_status status = restoring_open(&restoring, invocation);
    if (status == SHORE_OK)
        status = restoring_run(&restoring, restoring.store,
                               flag_value(invocation, "overwrite") ? SHORE_RESTORE_OVER : SHORE_RESTORE_LOST, &made);
    if (status == SHORE_OK)
        status = withdraw_published(restoring.store);
    if (status == SHORE_OK)
        status = chosen_store_open(invocation, STORE_EXISTING);
    return status == SHORE_OK ? report(invocation, made) : status;
}

const struct command restore_command = {
    .name = "restore",
    .operands = "",
    .summary = "put the catalogue's backup in its place",
    .description =
        "Makes catalog.backup the catalogue of a store whose own is lost or damaged.\n"
        "Nobody may have the store open. Changes since the backup are given up. Their cells are kept for a week,\n"
        "or until `shore check --acknowledge`.",
    .flags =
        (const struct flag[]){{"overwrite", NULL, "set aside a catalogue that is there, as when it is damaged"}, {0}},
    .run = run,
};
