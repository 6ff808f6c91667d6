/* `shore rm`: removes an object or a column. */
#include "chosen_store.h"
#include "flags.h"
#include "output.h"

static shore_status run(struct invocation *invocation)
{
    const char *doid = operand(invocation, 0);
    const char *column = operand(invocation, 1);

    shore_status status = chosen_store_open(invocation, STORE_EXISTING);
    if (status == SHORE_OK)
        status = library_delete(invocation->store, doid, column, json_object());
    if (status != SHORE_OK)
        return status;
    return output_report(invocation, json_pack("{ss ss?}", "doid", doid, "column", column));
}

const struct command rm_command = {
    .name = "rm",
    .operands = "DOID [COLUMN]",
    .fewest_operands = 1,
    .most_operands = 2,
    .summary = "remove an object or a column",
    .description = "Removes a column, or an object with all its columns and sub-objects. Snapshots keep theirs.",
    .flags = (const struct flag[]){{FLAG_ACK}, {0}},
    .run = run,
};
