/* `shore export`: makes a file of an object. */
#include "array/frozen.h"
#include "chosen_store.h"
#include "flags.h"
#include "output.h"
#include "tables.h"
#include "transfer/exporter.h"

/* Sets table->pointer if the operand is a table's directory. */
static shore_status open_source(struct invocation *invocation, struct table *table)
{
    const char *name = operand(invocation, 0);

    if (tables_is_meant(invocation, name))
        return tables_open(invocation, name, &table->pointer);
    return invocation->store ? SHORE_OK : tables_explain(chosen_store_open(invocation, STORE_EXISTING), name);
}

/* The chosen rows are copied to a draft of the same name, which *options then leads to. */
static shore_status choose_rows(const struct invocation *invocation, const char *doid, json_t **options)
{
    json_auto_t *copying = json_pack("{sb sO}", "to_draft", true, "where", flag_value(invocation, "where"));

    if (json_object_update(copying, *options) != 0)
        return fail_memory();
    json_decref(*options);
    *options = json_pack("{sb}", "draft", true);

    shore_status status =
        library_transfer(shore_copy, invocation->store, &(shore_ref){doid}, &(shore_ref){doid}, json_incref(copying));
    if (status != SHORE_UNSUPPORTED)
        return status;
    return fail(status, "%s; so first copy the rows to an object with `shore cp --where`, and export that",
                error_message());
}

static shore_status run(struct invocation *invocation)
{
    const char *path = operand(invocation, 1);
    AUTO_TABLE table = {0};

    if (strcmp(path, "-") == 0 && flag_value(invocation, "json"))
        return misused(invocation, "the file and the --json report cannot both go to standard output");

    shore_status status = open_source(invocation, &table);
    if (status != SHORE_OK)
        return status;

    const char *doid = table.pointer ? pointer_doid(&table) : operand(invocation, 0);
    json_auto_t *options = json_incref(tables_state(invocation, &table));
    if (!options)
        status =
            tables_explain(library_query(invocation->store, doid, NULL, NULL, PICK_FLAGS(invocation, "as_of")), doid);
    if (!options && status == SHORE_OK)
        status = frozen_options(invocation, doid, &options);
    if (status == SHORE_OK && flag_value(invocation, "where"))
        status = choose_rows(invocation, doid, &options);
    if (status == SHORE_OK)
        status = exporter_run(
            invocation,
            &(struct window){invocation->store, doid, .options = options, .fill = flag_value(invocation, "fill")},
            path);
    if (status != SHORE_OK)
        return status;
    return output_report(
        invocation, json_pack("{ss so sO}", "doid", doid, "file", error_to_json(path), "warnings", output_warnings()));
}

const struct command export_command = {
    .name = "export",
    .operands = "DOID FILE",
    .fewest_operands = 2,
    .most_operands = 2,
    .summary = "make a file of an object",
    .description = "Writes an object and its sub-objects, as they are at one moment, in the format that the suffix\n"
                   "names. The file, or the directory of a casacore table, appears whole or not at all. In place of\n"
                   "a DOID it takes the directory of a casacore table in SHORE.",
    .flags =
        (const struct flag[]){
            {FLAG_OVERWRITE}, {FLAG_FORMAT}, {FLAG_AS_OF}, {FLAG_WHERE}, {FLAG_FILL}, {FLAG_LIVE}, {0}},
    .run = run,
};
