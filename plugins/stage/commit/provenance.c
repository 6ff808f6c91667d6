/* What a change adds to the provenance of the columns that it writes. */
#include "provenance.h"

enum {
    LONGEST_WHERE = 4096
};

/* A draft is gone with its handle, so its name would tell nothing. */
static json_t *copied_source(const shore_task *task)
{
    if (shore_flag(task, "draft"))
        return NULL;
    return json_pack("{s:s, s:s*, s:s*}", "doid", shore_text(task, "doid"), "column", shore_text(task, "column"),
                     "as_of", shore_text(task, "as_of"));
}

/* A list of thousands of values to look for would be kept with every copy. */
static json_t *abridged(json_t *where)
{
    return json_string_length(where) > LONGEST_WHERE ? json_string("...") : json_incref(where);
}

/* NULL if there are none. */
static json_t *steps_of(const shore_task *task, bool copying)
{
    json_t *where = json_object_get(task->dictionary, "where");
    json_auto_t *steps = json_array();

    if (copying && task->request->sliced)
        json_array_append_new(
            steps, json_pack("{s:s, s:O}", "op", "slice", "slice", json_object_get(task->dictionary, "slice")));
    if (task->request->level > 0)
        json_array_append_new(steps, json_pack("{s:s, s:i}", "op", "level", "level", (int)task->request->level));
    if (where)
        json_array_append_new(steps, json_pack("{s:s, s:o}", "op", "where", "where", abridged(where)));
    json_array_extend(steps, json_object_get(task->dictionary, "process"));
    return json_array_size(steps) > 0 ? json_incref(steps) : NULL;
}

shore_status provenance_of(shore_task *task, json_t **entry)
{
    const char *operation = shore_text(task, "operation");
    json_t *given = json_object_get(task->dictionary, "provenance");
    bool copying = strcmp(operation, "copy") == 0;
    json_t *sender = task->sender;

    *entry = NULL;
    if (!task->cells && !copying && !given)
        return SHORE_OK;

    *entry =
        json_pack("{s:s, s:O*, s:O*, s:O*, s:s*, s:s, s:o*, s:o*}", "operation", operation, "user",
                  json_object_get(sender, "user"), "host", json_object_get(sender, "host"), "program",
                  json_object_get(sender, "program"), "client", task->client ? task->client->name : NULL, "workflow",
                  task->workflow, "source", copying ? copied_source(task) : NULL, "steps", steps_of(task, copying));
    return *entry && (!given || json_object_update(*entry, given) == 0) ? SHORE_OK : shore_out_of_memory(task);
}
