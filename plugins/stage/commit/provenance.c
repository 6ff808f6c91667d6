/* What a change adds to the provenance of the columns that it writes. */
#include "provenance.h"

#include "../../common/abridge.h"

/* Those that add to the entry or its steps return false if memory ran out. */

static bool add_source(const shore_task *task, json_t *entry)
{
    json_t *source =
        json_pack("{s:O, s:O*, s:O*}", "doid", json_object_get(task->dictionary, "doid"), "column",
                  json_object_get(task->dictionary, "column"), "as_of", json_object_get(task->dictionary, "as_of"));

    return json_object_set_new(entry, "source", source) == 0;
}

static bool add_steps(const shore_task *task, bool copying, json_t *entry)
{
    json_t *slice = json_object_get(task->dictionary, "slice");
    json_t *where = json_object_get(task->dictionary, "where");
    json_t *process = json_object_get(task->dictionary, "process");
    json_auto_t *steps = json_array();
    int failed = 0;

    if (copying && task->request->sliced)
        failed |= json_array_append_new(steps, json_pack("{s:s, s:O}", "op", "slice", "slice", slice));
    if (task->request->level > 0)
        failed |=
            json_array_append_new(steps, json_pack("{s:s, s:i}", "op", "level", "level", (int)task->request->level));
    if (where)
        failed |= json_array_append_new(steps, json_pack("{s:s, s:O}", "op", "where", "where", where));
    if (json_array_size(process) > 0)
        failed |= json_array_extend(steps, process);
    return !failed && (json_array_size(steps) == 0 || json_object_set(entry, "steps", steps) == 0);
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

    *entry = json_pack("{s:s, s:O*, s:O*, s:O*}", "operation", operation, "user", json_object_get(sender, "user"),
                       "host", json_object_get(sender, "host"), "program", json_object_get(sender, "program"));
    *entry = shore_json_with(*entry, "client", task->client ? task->client->name : NULL);
    *entry = shore_json_with(*entry, "workflow", task->workflow);

    /* A draft is gone with its handle, so its name would tell nothing. */
    bool has_source = copying && !shore_flag(task, "draft");
    bool complete = *entry && (!has_source || add_source(task, *entry)) && add_steps(task, copying, *entry) &&
                    (!given || json_object_update(*entry, given) == 0) && abridge_steps(*entry);
    return complete ? SHORE_OK : shore_out_of_memory(task);
}
