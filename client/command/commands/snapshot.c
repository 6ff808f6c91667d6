/* `shore snapshot`: creates, lists and drops named snapshots. */
#include <time.h>

#include "chosen_store.h"
#include "flags.h"
#include "output.h"

#define OPERANDS "create NAME [DOID] | list | drop NAME"

static void print_snapshot(json_t *snapshot)
{
    time_t created = (time_t)json_number_value(json_object_get(snapshot, "created"));
    const char *doid = json_string_value(json_object_get(snapshot, "doid"));
    char when[32] = "";
    struct tm local;

    if (localtime_r(&created, &local))
        strftime(when, sizeof when, "%F %T", &local);
    output_line(stdout, "%-31s %s  %s", json_string_value(json_object_get(snapshot, "name")), when,
                doid ? doid : "(the whole store)");
}

static shore_status list(const struct invocation *invocation)
{
    json_auto_t *report = NULL;

    shore_status status = library_query(invocation->store, NULL, NULL, &report, json_object());
    if (status != SHORE_OK)
        return status;

    json_t *snapshots = json_object_get(report, "snapshots");
    if (flag_value(invocation, "json"))
        return output_json(snapshots);
    for (size_t i = 0; i < json_array_size(snapshots); i++)
        print_snapshot(json_array_get(snapshots, i));
    return SHORE_OK;
}

static shore_status change(const struct invocation *invocation, const char *operation)
{
    json_auto_t *name = json_pack("{ss}", "name", operand(invocation, 1));

    shore_status status = library_manage(invocation->store, operation, operand(invocation, 2), NULL, json_incref(name));
    return status == SHORE_OK ? output_report(invocation, json_incref(name)) : status;
}

static shore_status run(struct invocation *invocation)
{
    const char *action = operand(invocation, 0);
    int count = invocation->operand_count;
    bool creates = strcmp(action, "create") == 0 && count > 1;
    bool lists = strcmp(action, "list") == 0 && count == 1;
    bool drops = strcmp(action, "drop") == 0 && count == 2;

    if (!creates && !lists && !drops)
        return misused(invocation, "snapshot takes " OPERANDS);

    shore_status status = chosen_store_open(invocation, STORE_EXISTING);
    if (status != SHORE_OK)
        return status;
    return lists ? list(invocation) : change(invocation, creates ? "snapshot" : "drop_snapshot");
}

const struct command snapshot_command = {
    .name = "snapshot",
    .operands = OPERANDS,
    .fewest_operands = 1,
    .most_operands = 3,
    .summary = "create, list or drop snapshots",
    .description = "A snapshot keeps the present state of the store, or of one object, for --as-of. It takes space\n"
                   "only as what it keeps is overwritten or removed.",
    .flags = (const struct flag[]){{FLAG_ACK}, {0}},
    .run = run,
};
