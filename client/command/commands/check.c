/* `shore check`: verifies the whole store. */
#include "chosen_store.h"
#include "flags.h"
#include "output.h"

static void print_damage(json_t *damage)
{
    const char *error = json_string_value(json_object_get(damage, "error"));
    const char *doid = json_string_value(json_object_get(damage, "doid"));
    const char *snapshot = json_string_value(json_object_get(damage, "snapshot"));
    json_int_t row = json_integer_value(json_object_get(damage, "row"));

    if (!doid) {
        output_line(stdout, "%s", error);
        return;
    }
    output_line(stdout, "%s/%s rows %lld-%lld%s%s: %s", doid, json_string_value(json_object_get(damage, "column")), row,
                row + json_integer_value(json_object_get(damage, "rows")) - 1, snapshot ? " in the snapshot " : "",
                snapshot ? snapshot : "", error);
}

static void print_report(json_t *report, json_t *damaged)
{
    for (size_t i = 0; i < json_array_size(damaged); i++)
        print_damage(json_array_get(damaged, i));
    output_line(stdout, "checked %s in %lld extents%s",
                output_size(json_number_value(json_object_get(report, "checked_bytes"))).text,
                json_integer_value(json_object_get(report, "checked_extents")),
                json_array_size(damaged) ? "" : ": all sound");
}

static shore_status run(struct invocation *invocation)
{
    json_auto_t *report = NULL;

    shore_status status = chosen_store_open(invocation, STORE_EXISTING);
    if (status == SHORE_OK)
        status = library_manage(invocation->store, "check", NULL, &report, PICK_FLAGS(invocation, "acknowledge"));
    if (status != SHORE_OK)
        return status;

    json_t *damaged = json_object_get(report, "damaged");
    if (flag_value(invocation, "json"))
        status = output_json(report);
    else
        print_report(report, damaged);

    size_t count = 0;
    for (size_t i = 0; i < json_array_size(damaged); i++)
        count += !json_object_get(json_array_get(damaged, i), "unreachable");
    if (count == 0 && json_array_size(damaged) > 0)
        return fail(SHORE_IO,
                    "some cells are out of reach, and may well be sound; check again when their backend is back");
    return count ? fail(SHORE_DAMAGED, "the store is damaged in %zu place%s", count, count > 1 ? "s" : "") : status;
}

const struct command check_command = {
    .name = "check",
    .operands = "",
    .summary = "verify every stored byte",
    .description = "Verifies the catalogue and every stored byte, snapshots too. Lists what is damaged, and then\n"
                   "exits with 1.",
    .flags =
        (const struct flag[]){{"acknowledge", NULL, "stop reporting the puts that were dropped after a reboot"}, {0}},
    .run = run,
};
