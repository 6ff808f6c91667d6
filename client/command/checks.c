/* A list of things that were examined, each with its verdict. */
#include "checks.h"

#include "output.h"

int checks_add(json_t *checks, const char *name, shore_status status, const char *detail)
{
    return json_array_append_new(checks, json_pack("{so sb so}", "name", error_to_json(name), "ok", status == SHORE_OK,
                                                   "detail", error_to_json(detail)));
}

static bool has_passed(json_t *check)
{
    return json_is_true(json_object_get(check, "ok"));
}

size_t checks_count_failures(json_t *checks)
{
    size_t failures = 0;

    for (size_t i = 0; i < json_array_size(checks); i++)
        failures += !has_passed(json_array_get(checks, i));
    return failures;
}

shore_status checks_print(const struct invocation *invocation, json_t *checks)
{
    size_t index;
    json_t *check;

    if (flag_value(invocation, "json"))
        return output_report(invocation, json_pack("{sO}", "checks", checks));

    json_array_foreach(checks, index, check)
        output_line(stdout, "%-6s %-24s %s", has_passed(check) ? "ok" : "FAILED",
                    json_string_value(json_object_get(check, "name")),
                    json_string_value(json_object_get(check, "detail")));
    return SHORE_OK;
}
