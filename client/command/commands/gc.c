/* `shore gc`: frees the space that nothing needs. */
#include <limits.h>

#include "chosen_store.h"
#include "flags.h"
#include "gc_tables.h"
#include "output.h"

/* `dropped` is the report of gc_tables, or NULL. */
static shore_status free_space(const struct invocation *invocation, json_t *dropped)
{
    json_auto_t *report = NULL;

    shore_status status = library_manage(invocation->store, "gc", NULL, &report, json_object());
    if (status != SHORE_OK)
        return status;
    if (dropped && json_object_update(report, dropped) != 0)
        return fail_memory();

    if (flag_value(invocation, "json"))
        return output_json(report);
    output_line(stdout, "freed %s in %lld extents, and rewrote %s",
                output_size(json_number_value(json_object_get(report, "freed_bytes"))).text,
                json_integer_value(json_object_get(report, "dropped_extents")),
                output_size(json_number_value(json_object_get(report, "rewritten_bytes"))).text);
    return SHORE_OK;
}

static shore_status run(struct invocation *invocation)
{
    json_auto_t *table_flags = PICK_FLAGS(invocation, "dry_run", "yes");
    json_auto_t *dropped = NULL;

    if (!flag_value(invocation, "tables") && (invocation->operand_count > 0 || json_object_size(table_flags) > 0))
        return misused(invocation, "a DIRECTORY, --dry-run and --yes need --tables");

    shore_status status = chosen_store_open(invocation, STORE_EXISTING);
    if (status == SHORE_OK && flag_value(invocation, "tables"))
        status = gc_tables(invocation, &dropped);
    if (status != SHORE_OK)
        return status;
    return flag_value(invocation, "dry_run") ? output_report(invocation, json_incref(dropped))
                                             : free_space(invocation, dropped);
}

const struct command gc_command = {
    .name = "gc",
    .operands = "[DIRECTORY]...",
    .most_operands = INT_MAX,
    .summary = "compact columns and free unused space",
    .description = "Drains tiers, compacts every column and frees all that nothing needs, which otherwise happens\n"
                   "by itself over time. Others may use the store meanwhile.\n\n"
                   "With --tables it first drops the casacore tables whose directories were deleted, and the earlier\n"
                   "versions that were pinned for copies. It keeps what any directory still points at, and seeks\n"
                   "those that were moved or copied in each DIRECTORY, or else on all local file systems.",
    .flags = (const struct flag[]){{"tables", NULL, "list, and then drop, the tables and pins that nothing points at"},
                                   {"dry-run", NULL, "only list them"},
                                   {"yes", NULL, "do not ask"},
                                   {0}},
    .run = run,
};
