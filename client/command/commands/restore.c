/* `shore restore`: puts the catalogue's backup in its place. */
#include <time.h>

#include "flags.h"
#include "library.h"
#include "output.h"
#include "restoring.h"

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
    SHORE_AUTO_FREE char *directory = NULL;
    double made = 0;

    shore_status status = restoring_find_store(invocation, &directory);
    if (status == SHORE_OK)
        status = restoring_run(invocation, directory, &made);
    if (status == SHORE_OK)
        status = library_open(invocation, STORE_EXISTING);
    return status == SHORE_OK ? report(invocation, made) : status;
}

const struct command restore_command = {
    .name = "restore",
    .operands = "",
    .summary = "put the catalogue's backup in its place",
    .description = "Makes catalog.backup the catalogue of a store whose own is lost or damaged.\n"
                   "Nobody may have the store open. Changes since the backup are given up, and their cells are freed.",
    .flags =
        (const struct flag[]){{"overwrite", NULL, "set aside a catalogue that is there, as when it is damaged"}, {0}},
    .run = run,
};
