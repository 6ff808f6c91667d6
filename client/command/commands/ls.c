/* `shore ls`: lists objects and columns. */
#include "chosen_store.h"
#include "flags.h"
#include "join.h"
#include "output.h"
#include "tables.h"

struct listing {
    const struct invocation *invocation;
    size_t prefix_length; /* of the doid that is being listed, which the names leave out */
    json_t *entries;      /* for --json, else NULL */
    json_t *silent;       /* the URLs of daemons whose objects are missing */
};

static shore_status list_column(const struct listing *listing, const char *doid, const char *name, json_t *column)
{
    json_t *rows = json_object_get(column, "rows");
    json_t *bytes = json_object_get(column, "stored_bytes");
    json_t *datatype = json_object_get(column, "datatype");
    json_t *shape = json_object_get(column, "shape");

    if (listing->entries) {
        json_t *entry = json_pack("{ss ss sO sO sO sO}", "doid", doid, "column", name, "datatype", datatype, "shape",
                                  shape, "rows", rows, "stored_bytes", bytes);
        return json_array_append_new(listing->entries, entry) == 0 ? SHORE_OK : fail_memory();
    }

    const char *below = strlen(doid) < listing->prefix_length ? "" : doid + listing->prefix_length;
    SHORE_AUTO_FREE char *path = join(below, *below ? "/" : "", name);
    SHORE_AUTO_FREE char *lengths = shore_json_text(shape, JSON_COMPACT);
    SHORE_AUTO_FREE char *type =
        lengths ? join(json_string_value(datatype), "", json_array_size(shape) ? lengths : "") : NULL;
    if (!path || !type)
        return fail_memory();
    output_line(stdout, "%-31s %-20s %10lld %-4s %11s", path, type, json_integer_value(rows),
                json_integer_value(rows) == 1 ? "row" : "rows", output_size(json_number_value(bytes)).text);
    return SHORE_OK;
}

static shore_status list_members(const struct listing *listing, const char *doid);

static shore_status list_object(const struct listing *listing, const char *parent, const char *name)
{
    SHORE_AUTO_FREE char *doid = parent ? join(parent, "/", name) : strdup(name);
    if (!doid)
        return fail_memory();

    if (!listing->entries)
        output_line(stdout, "%s/", doid + listing->prefix_length);
    else if (json_array_append_new(listing->entries, json_pack("{ss sn}", "doid", doid, "column")) != 0)
        return fail_memory();

    /* One that was removed meanwhile has nothing to list. */
    shore_status status = flag_value(listing->invocation, "recursive") ? list_members(listing, doid) : SHORE_OK;
    return status == SHORE_NOT_FOUND ? SHORE_OK : status;
}

static shore_status list_members(const struct listing *listing, const char *doid)
{
    json_auto_t *object = NULL;
    const char *name;
    json_t *column;

    shore_status status =
        library_query(listing->invocation->store, doid, NULL, &object, PICK_FLAGS(listing->invocation, "as_of"));
    json_object_foreach(json_object_get(object, "columns"), name, column) {
        if (status == SHORE_OK && doid)
            status = list_column(listing, doid, name, column);
    }

    json_t *children = json_object_get(object, "objects");
    for (size_t i = 0; status == SHORE_OK && i < json_array_size(children); i++)
        status = list_object(listing, doid, json_string_value(json_array_get(children, i)));
    json_array_extend(listing->silent, json_object_get(object, "unreachable"));
    return status;
}

static shore_status run(struct invocation *invocation)
{
    char *doid = invocation->operands[0];
    json_auto_t *entries = flag_value(invocation, "json") ? json_array() : NULL;
    json_auto_t *silent = json_array();

    /* An object may be given as this command prints it. */
    if (doid && strlen(doid) > 1 && doid[strlen(doid) - 1] == '/')
        doid[strlen(doid) - 1] = '\0';

    shore_status status = chosen_store_open(invocation, STORE_EXISTING);
    if (status == SHORE_OK)
        status = list_members(&(struct listing){invocation, doid ? strlen(doid) + 1 : 0, entries, silent}, doid);
    if (status != SHORE_OK)
        return tables_explain(status, doid);

    status = output_report(invocation, json_incref(entries));
    if (status == SHORE_OK && json_array_size(silent) > 0)
        return fail(SHORE_UNREACHABLE, "the list lacks the objects of %s%s, which cannot be reached",
                    json_string_value(json_array_get(silent, 0)), json_array_size(silent) > 1 ? " and others" : "");
    return status;
}

const struct command ls_command = {
    .name = "ls",
    .operands = "[DOID]",
    .most_operands = 1,
    .summary = "list objects and columns",
    .description = "Lists the store's objects, or an object's columns and sub-objects. Objects end in a slash.",
    .flags = (const struct flag[]){{"recursive", NULL, "list what the sub-objects hold too"},
                                   {FLAG_AS_OF},
                                   {"local", NULL, "leave out what the daemon's peers have"},
                                   {0}},
    .run = run,
};
