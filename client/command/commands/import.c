/* `shore import`: makes an object of a file. */
#include "flags.h"
#include "library.h"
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

static json_t *provenance_of(const struct source *source)
{
    SHORE_AUTO_FREE char *path = realpath(source->name, NULL);

    return json_pack("{s{so} s[{ss ss}]}", "source", "file", error_to_json(path ? path : source->name), "steps", "op",
                     "import", "format", source->format->name);
}

/* Unless its cells reach the disk first, a power loss could leave the object with some of them missing. */
static shore_status publish(const struct invocation *invocation, const struct source *source, const char *doid)
{
    const shore_ref object = {doid};

    shore_status status = library_checked(shore_flush(invocation->store, "{\"ack\": \"durable\"}"));
    bool in_volatile = status == SHORE_UNSUPPORTED;
    if (status != SHORE_OK && !in_volatile)
        return status;
    return library_transfer(shore_move, invocation->store, &object, &object,
                            json_pack("{so sb ss sO*}", "provenance", provenance_of(source), "draft", true, "ack",
                                      in_volatile ? "committed" : "durable", "overwrite",
                                      flag_value(invocation, "overwrite")));
}

static shore_status run(struct invocation *invocation)
{
    const char *doid = operand(invocation, 1);
    size_t columns = 0;
    AUTO_SOURCE source;

    shore_status status = source_open(&source, operand(invocation, 0), flag_text(invocation, "format"));
    if (status == SHORE_OK)
        status = library_open(invocation, STORE_CREATED);
    if (status == SHORE_OK && !flag_value(invocation, "overwrite"))
        status = require_vacancy(invocation->store, doid);
    if (status == SHORE_OK)
        status = importer_run(&source, invocation->store, doid, &columns);
    if (status == SHORE_OK)
        status = publish(invocation, &source, doid);
    if (status != SHORE_OK)
        return fail(status, "import %s: %s", source.name, error_message());

    return output_report(invocation, json_pack("{ss ss sI sO}", "doid", doid, "format", source.format->name, "columns",
                                               (json_int_t)columns, "warnings", output_warnings()));
}

const struct command import_command = {
    .name = "import",
    .operands = "FILE DOID",
    .fewest_operands = 2,
    .most_operands = 2,
    .summary = "make an object of a file",
    .description = "Reads a file, or the directory of a casacore table. Its content tells its format. A group or a\n"
                   "subtable becomes a sub-object, and a dataset a column. What has no place in SHORE is named in a\n"
                   "warning. The object appears whole and durable, or not at all.",
    .flags = (const struct flag[]){{FLAG_OVERWRITE}, {FLAG_FORMAT}, {FLAG_BACKEND}, {0}},
    .run = run,
};
