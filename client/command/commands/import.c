/* `shore import`: makes an object of a file. */
#include <limits.h>

#include "append/append.h"
#include "chosen_store.h"
#include "flags.h"
#include "join.h"
#include "output.h"
#include "transfer/importer.h"

/* The move would refuse too, but only after all the work. */
static shore_status require_vacancy(shore_t *store, const char *doid)
{
    shore_status status = library_query(store, doid, NULL, NULL, json_object());

    if (status == SHORE_OK)
        return fail(SHORE_EXISTS, "the object %s exists; --overwrite replaces it", doid);
    return status == SHORE_NOT_FOUND ? SHORE_OK : status;
}

static shore_status publish(const struct invocation *invocation, const struct source *source, const char *draft,
                            const char *doid)
{
    return importer_publish(invocation->store, draft, doid,
                            json_pack("{s{so s[{ss ss}]} sO*}", "provenance", "source", importer_source(source->name),
                                      "steps", "op", "import", "format", source->format->name, "overwrite",
                                      flag_value(invocation, "overwrite")));
}

/* The plugin for tables makes its own puts, so the steps run in a copy of what it has made. */
static shore_status import_and_copy(const struct invocation *invocation, const struct source *source, const char *doid,
                                    size_t *columns)
{
    SHORE_AUTO_FREE char *plain = join(doid, "/", "plain");
    SHORE_AUTO_FREE char *processed = join(doid, "/", "processed");
    AUTO_SINK sink = {{invocation->store}};

    if (flag_value(invocation, "on_put") || flag_value(invocation, "on_get"))
        return fail(SHORE_UNSUPPORTED, "a table takes --process, but no steps to record; `shore put` records those");

    shore_status status = plain && processed ? importer_run(source, &sink, plain, NULL, columns) : fail_memory();
    if (status == SHORE_OK)
        status = library_transfer(
            shore_copy, invocation->store, &(shore_ref){plain}, &(shore_ref){processed},
            json_pack("{sb sb sO}", "draft", true, "to_draft", true, "process", flag_value(invocation, "process")));
    return status == SHORE_OK ? publish(invocation, source, processed, doid) : status;
}

static shore_status import_source(const struct invocation *invocation, const struct source *source, const char *doid,
                                  size_t *columns)
{
    json_auto_t *steps = PICK_STEPS(invocation);
    AUTO_SINK sink = {{invocation->store}};

    if (source->format->descriptor.import_directory && json_object_size(steps) > 0)
        return import_and_copy(invocation, source, doid, columns);

    shore_status status = steps ? importer_run(source, &sink, doid, steps, columns) : fail_memory();
    return status == SHORE_OK ? publish(invocation, source, doid, doid) : status;
}

static shore_status import_file(struct invocation *invocation)
{
    const char *doid = operand(invocation, 1);
    size_t columns = 0;
    AUTO_SOURCE source;

    shore_status status = source_open(&source, operand(invocation, 0), flag_text(invocation, "format"));
    if (status == SHORE_OK)
        status = chosen_store_open(invocation, STORE_CREATED);
    if (status == SHORE_OK && !flag_value(invocation, "overwrite"))
        status = require_vacancy(invocation->store, doid);
    if (status == SHORE_OK)
        status = import_source(invocation, &source, doid, &columns);
    if (status != SHORE_OK)
        return fail(status, "import %s: %s", source.name, error_message());

    return output_report(invocation, json_pack("{ss ss sI sO}", "doid", doid, "format", source.format->name, "columns",
                                               (json_int_t)columns, "warnings", output_warnings()));
}

static shore_status run(struct invocation *invocation)
{
    if (flag_value(invocation, "append"))
        return append_run(invocation);
    if (invocation->operand_count > 2 || flag_value(invocation, "along") || flag_value(invocation, "jobs"))
        return misused(invocation, "several files, --along and --jobs need --append");
    return import_file(invocation);
}

const struct command import_command = {
    .name = "import",
    .operands = "FILE... DOID",
    .fewest_operands = 2,
    .most_operands = INT_MAX,
    .summary = "make an object of a file, or of many",
    .description = "Reads a file, or the directory of a casacore table. Its content tells its format. A group or a\n"
                   "subtable becomes a sub-object, and a dataset a column. What has no place in SHORE is named in a\n"
                   "warning. The object appears whole and durable, or not at all. A step without `columns` is for all\n"
                   "the columns that it suits.\n"
                   "\n"
                   "With --append, the files are joined in the order given, after what the object holds. A column\n"
                   "that lacks the dimension must be the same in all. One whose packing differs is unpacked.",
    .flags =
        (const struct flag[]){
            {"append", NULL, "join the files along a dimension, and add them to the object"},
            {"along", "DIMENSION", "that dimension (default: the unlimited one, else time, else unnamed rows)"},
            {"jobs", "N", "how many files are read at once (default: one per processor, at most 8)", parse_count},
            {FLAG_PROCESS, parse_steps_for_all},
            {FLAG_ON_PUT, parse_steps_for_all},
            {FLAG_ON_GET, parse_steps_for_all},
            {FLAG_OVERWRITE},
            {FLAG_FORMAT},
            {FLAG_BACKEND},
            {0},
        },
    .run = run,
};
