/* `shore attach`: rebuilds the directory of a casacore table from its object. */
#include "client/table_directory/attach.h"

#include "chosen_store.h"
#include "output.h"
#include "tables.h"

/* A directory that is being repaired knows its store, and a moved store is named. */
static shore_status open_store(struct invocation *invocation, const char *directory)
{
    const char *variable = getenv("SHORE_URL");
    bool is_named = flag_value(invocation, "url") || (variable && *variable);
    json_auto_t *pointer = NULL;

    if (!is_named && table_read_pointer(directory, &pointer) == SHORE_OK)
        return tables_open_store(invocation, pointer);
    return chosen_store_open(invocation, STORE_EXISTING);
}

static shore_status run(struct invocation *invocation)
{
    const char *doid = operand(invocation, 0);
    AUTO_TABLE table = {operand(invocation, 1)};
    SHORE_AUTO_FREE char *url = NULL;

    shore_status status = open_store(invocation, table.directory);
    table.store = invocation->store;
    if (status == SHORE_OK)
        status = table_absolute_url(flag_text(invocation, "url"), &url);
    if (status == SHORE_OK)
        status = attach_table(&table, url, doid, NULL, output_warning);
    if (status != SHORE_OK)
        return fail(status, "attach %s: %s", doid, error_message());

    return output_report(invocation, json_pack("{ss so so sO}", "doid", doid, "url", error_to_json(url), "directory",
                                               error_to_json(table.directory), "warnings", output_warnings()));
}

const struct command attach_command = {
    .name = "attach",
    .operands = "DOID DIRECTORY",
    .fewest_operands = 2,
    .most_operands = 2,
    .summary = "make or repair the directory of a casacore table",
    .description = "Writes the small directory by which casacore opens a table that is in the store, subtables\n"
                   "included. It is no copy: what is written through it changes the object. The directory must be\n"
                   "missing or empty, or be one of this table, which is then repaired.",
    .run = run,
};
