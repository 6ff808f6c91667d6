/* `shore publish`: shows an object to HDF5's own tools as one file, without copying its cells. */
#include "chosen_store.h"
#include "output.h"

/* Half the descriptors that a process usually may have. */
enum {
    MANY_SOURCES = 512
};

static void explain(json_t *report)
{
    const char *column;
    json_t *value;
    size_t index;

    json_object_foreach(json_object_get(report, "left_out"), column, value)
        output_warning("the column %s is left out: %s", column, json_string_value(value));
    json_array_foreach(json_object_get(report, "incomplete"), index, value)
        output_warning("the column %s has elements that were never written, and they read as NaN or 0",
                       json_string_value(value));

    json_int_t sources = json_integer_value(json_object_get(report, "sources"));
    if (sources > MANY_SOURCES)
        output_warning(
            "it points into %lld files. HDF5 gives NaN or 0 for those that a reader cannot keep open, so see that "
            "its `ulimit -n` is well above that",
            sources);
}

static shore_status run(struct invocation *invocation)
{
    const char *doid = operand(invocation, 0);
    bool withdraw = flag_value(invocation, "withdraw");
    json_auto_t *report = NULL;

    shore_status status = chosen_store_open(invocation, STORE_EXISTING);
    if (status == SHORE_OK)
        status = library_manage(invocation->store, withdraw ? "unpublish" : "publish", doid, &report, json_object());
    if (status != SHORE_OK)
        return status;
    if (withdraw || flag_value(invocation, "json"))
        return output_report(invocation, json_incref(report));

    output_set_subject(doid);
    explain(report);
    output_line(stdout, "%s", json_string_value(json_object_get(report, "path")));
    return SHORE_OK;
}

const struct command publish_command = {
    .name = "publish",
    .operands = "DOID",
    .fewest_operands = 1,
    .most_operands = 1,
    .summary = "show an object as one HDF5 file, without copying it",
    .description = "Prints the path of an HDF5 file with a dataset for each column of numbers that is held in the\n"
                   "backend hdf5, and names the columns left out. The file shows the object as it is now, and its\n"
                   "cells are kept until the object is published again or withdrawn.",
    .flags = (const struct flag[]){{"withdraw", NULL, "remove the file, and let its cells go"}, {0}},
    .run = run,
};
