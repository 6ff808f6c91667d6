/* `shore gc`: frees the space that nothing needs. */
#include "library.h"
#include "output.h"

static shore_status run(struct invocation *invocation)
{
    json_auto_t *report = NULL;

    shore_status status = library_open(invocation, STORE_EXISTING);
    if (status == SHORE_OK)
        status = library_manage(invocation->store, "gc", NULL, &report, json_object());
    if (status != SHORE_OK)
        return status;

    if (flag_value(invocation, "json"))
        return output_json(report);
    output_line(stdout, "freed %s in %lld extents, and rewrote %s",
                output_size(json_number_value(json_object_get(report, "freed_bytes"))).text,
                json_integer_value(json_object_get(report, "dropped_extents")),
                output_size(json_number_value(json_object_get(report, "rewritten_bytes"))).text);
    return SHORE_OK;
}

const struct command gc_command = {
    .name = "gc",
    .operands = "",
    .summary = "compact columns and free unused space",
    .description = "Compacts every column and frees all that nothing needs, which otherwise happens by itself over\n"
                   "time. Others may use the store meanwhile.",
    .run = run,
};
