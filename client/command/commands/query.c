/* `shore query`: prints all that is known of the store, an object, a column, or the table in a directory. */
#include "chosen_store.h"
#include "description.h"
#include "flags.h"
#include "output.h"
#include "tables.h"

static json_t *options_of(const struct invocation *invocation)
{
    json_auto_t *options = PICK_FLAGS(invocation, "as_of", "wait", "digest", "where", "statistics");

    if (flag_value(invocation, "count") && json_object_set(options, "ranges", json_false()) != 0)
        return NULL;
    return json_incref(options);
}

static shore_status query_directory(struct invocation *invocation, json_t **report)
{
    json_auto_t *options = options_of(invocation);
    AUTO_TABLE table = {0};

    shore_status status = tables_open(invocation, operand(invocation, 0), &table.pointer);
    if (status != SHORE_OK)
        return status;

    json_t *state = tables_state(invocation, &table);
    if (state && json_object_update(options, state) != 0)
        return fail_memory();
    status =
        library_query(invocation->store, pointer_doid(&table), operand(invocation, 1), report, json_incref(options));
    if (status != SHORE_OK)
        return status;

    /* A private snapshot is of the present state, and its name is of no use to others. */
    json_t *pin = json_object_get(state, "draft") ? NULL : json_object_get(state, "as_of");
    json_t *names = json_pack("{ss so sO*}", "doid", pointer_doid(&table), "url",
                              error_to_json(flag_text(invocation, "url")), "as_of", pin);
    return json_object_update_new(*report, names) == 0 ? SHORE_OK : fail_memory();
}

static shore_status query_object(struct invocation *invocation, json_t **report)
{
    const char *doid = operand(invocation, 0);
    shore_status status = SHORE_OK;

    if (!invocation->store)
        status = chosen_store_open(invocation, flag_value(invocation, "wait") ? STORE_CREATED : STORE_EXISTING);
    if (status == SHORE_OK)
        status = library_query(invocation->store, doid, operand(invocation, 1), report, options_of(invocation));
    return tables_explain(status, doid);
}

static shore_status run(struct invocation *invocation)
{
    json_auto_t *report = NULL;

    if (flag_value(invocation, "count") && !flag_value(invocation, "where"))
        return misused(invocation, "--count needs --where");
    if (flag_value(invocation, "text") && flag_value(invocation, "json"))
        return misused(invocation, "query prints --text or --json, not both");

    shore_status status = tables_is_meant(invocation, operand(invocation, 0)) ? query_directory(invocation, &report)
                                                                              : query_object(invocation, &report);
    if (status != SHORE_OK)
        return status;
    return flag_value(invocation, "text") ? description_print(report, operand(invocation, 1)) : output_json(report);
}

const struct command query_command = {
    .name = "query",
    .operands = "[DOID [COLUMN]]",
    .most_operands = 2,
    .summary = "describe the store, an object or a column",
    .description = "Prints datatypes, shapes, rows, attributes, steps and stored bytes, as JSON. In place of a DOID\n"
                   "it takes the directory of a casacore table in SHORE, and then adds its `doid` and `url`.",
    .flags = (const struct flag[]){{FLAG_AS_OF},
                                   {FLAG_WAIT},
                                   {"digest", NULL, "read all cells, and add a digest of them"},
                                   {FLAG_WHERE},
                                   {"count", NULL, "with --where: only count those rows, and list no ranges"},
                                   {"statistics", NULL, "add a column's count, missing, min, max, mean and std"},
                                   {"text", NULL, "print a summary for people, with compression ratios"},
                                   {0}},
    .run = run,
};
