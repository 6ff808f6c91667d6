/* `shore doctor`: examines the installation and the store, and says what is wrong with either. */
#include "join.h"
#include "library.h"
#include "output.h"
#include "transfer/formats.h"

static int add_check(json_t *checks, const char *kind, const char *name, shore_status status, const char *detail)
{
    SHORE_AUTO_FREE char *title = join(kind, *name ? " " : "", name);

    return json_array_append_new(checks, json_pack("{so sb so}", "name", title ? error_to_json(title) : NULL, "ok",
                                                   status == SHORE_OK, "detail", error_to_json(detail)));
}

static int examine_store(struct invocation *invocation, json_t *checks)
{
    json_auto_t *report = NULL;

    shore_status status = library_open(invocation, STORE_EXISTING);
    if (status == SHORE_OK)
        status = library_manage(invocation->store, "doctor", NULL, &report, json_object());
    if (status == SHORE_OK)
        return json_array_extend(checks, json_object_get(report, "checks"));
    return add_check(checks, status == SHORE_BAD_CONFIG ? "configuration" : "store", "", status, error_message());
}

static int examine_formats(json_t *checks)
{
    AUTO_FORMATS formats = {0};

    shore_status status = formats_open(&formats);
    int failed = status == SHORE_OK ? 0 : add_check(checks, "formats", "", status, error_message());
    for (size_t i = 0; i < formats.count; i++) {
        const struct format *format = &formats.all[i];
        SHORE_AUTO_FREE char *summary = format->failure.status == SHORE_OK ? format_summary(format) : NULL;
        failed |= add_check(checks, "format", format->name, format->failure.status,
                            summary ? summary : format->failure.message);
    }
    return failed;
}

static shore_status run(struct invocation *invocation)
{
    json_auto_t *checks = json_array();
    size_t failures = 0;
    size_t index;
    json_t *check;

    if (examine_store(invocation, checks) != 0 || examine_formats(checks) != 0)
        return fail_memory();

    json_array_foreach(checks, index, check) {
        bool passed = json_is_true(json_object_get(check, "ok"));
        failures += !passed;
        if (!flag_value(invocation, "json"))
            output_line(stdout, "%-6s %-24s %s", passed ? "ok" : "FAILED",
                        json_string_value(json_object_get(check, "name")),
                        json_string_value(json_object_get(check, "detail")));
    }

    shore_status status = output_report(invocation, json_pack("{sO}", "checks", checks));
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
