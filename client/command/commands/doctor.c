/* `shore doctor`: examines the installation and the store, and says what is wrong with either. */
#include "checks.h"
#include "chosen_store.h"
#include "join.h"
#include "transfer/formats.h"

static int examine_store(struct invocation *invocation, json_t *checks)
{
    json_auto_t *report = NULL;

    shore_status status = chosen_store_open(invocation, STORE_EXISTING);
    if (status == SHORE_OK)
        status = library_manage(invocation->store, "doctor", NULL, &report, json_object());
    if (status == SHORE_OK)
        return json_array_extend(checks, json_object_get(report, "checks"));
    return checks_add(checks, status == SHORE_BAD_CONFIG ? "configuration" : "store", status, error_message());
}

static int examine_formats(json_t *checks)
{
    AUTO_FORMATS formats = {0};

    shore_status status = formats_open(&formats);
    int failed = status == SHORE_OK ? 0 : checks_add(checks, "formats", status, error_message());
    for (size_t i = 0; i < formats.count; i++) {
        const struct format *format = &formats.all[i];
        SHORE_AUTO_FREE char *summary = format->failure.status == SHORE_OK ? format_summary(format) : NULL;
        SHORE_AUTO_FREE char *name = join("format", " ", format->name);
        failed |=
            !name || checks_add(checks, name, format->failure.status, summary ? summary : format->failure.message);
    }
    return failed;
}

static shore_status run(struct invocation *invocation)
{
    json_auto_t *checks = json_array();

    if (examine_store(invocation, checks) != 0 || examine_formats(checks) != 0)
        return fail_memory();

    size_t failures = checks_count_failures(checks);
    shore_status status = checks_print(invocation, checks);
    return failures ? fail(SHORE_BAD_CONFIG, "%zu of %zu checks failed", failures, json_array_size(checks)) : status;
}

const struct command doctor_command = {
    .name = "doctor",
    .operands = "",
    .summary = "examine the installation and the store",
    .description = "Examines the configuration, the store, and each backend, workflow, plugin and format. If the\n"
                   "store does not open, it says why. Exits with 1 if a check fails.",
    .run = run,
};
