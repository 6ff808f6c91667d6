/* `shore query`: prints all that is known of the store, an object or a column. */
#include "flags.h"
#include "library.h"
#include "output.h"

static shore_status run(struct invocation *invocation)
{
    json_auto_t *report = NULL;

    shore_status status = library_open(invocation, flag_value(invocation, "wait") ? STORE_CREATED : STORE_EXISTING);
    if (status == SHORE_OK)
        status = library_query(invocation->store, operand(invocation, 0), operand(invocation, 1), &report,
                               PICK_FLAGS(invocation, "as_of", "wait"));
    return status == SHORE_OK ? output_json(report) : status;
}

const struct command query_command = {
    .name = "query",
    .operands = "[DOID [COLUMN]]",
    .most_operands = 2,
    .summary = "describe the store, an object or a column",
    .description = "Prints datatypes, shapes, rows, attributes and stored bytes, always as JSON.",
    .flags = (const struct flag[]){{FLAG_AS_OF}, {FLAG_WAIT}, {0}},
    .run = run,
};
