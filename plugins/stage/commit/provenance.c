/* What a change adds to the provenance of the columns that it writes. */
#include "provenance.h"

/* A draft is gone with its handle, so its name would tell nothing. */
static json_t *copied_source(const shore_task *task)
{
    if (shore_flag(task, "draft"))
        return NULL;
    return json_pack("{s:s, s:s*, s:s*}", "doid", shore_text(task, "doid"), "column", shore_text(task, "column"),
                     "as_of", shore_text(task, "as_of"));
}

static json_t *copy_steps(const shore_task *task)
{
    json_t *slice = json_object_get(task->dictionary, "slice");

    return task->request->sliced ? json_pack("[{s:s, s:O}]", "op", "slice", "slice", slice) : NULL;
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

    *entry = json_pack("{s:s, s:O*, s:O*, s:O*, s:s*, s:s, s:o*, s:o*}", "operation", operation, "user",
                       json_object_get(sender, "user"), "host", json_object_get(sender, "host"), "program",
                       json_object_get(sender, "program"), "client", task->client ? task->client->name : NULL,
                       "workflow", task->workflow, "source", copying ? copied_source(task) : NULL, "steps",
                       copying ? copy_steps(task) : NULL);
    return *entry && (!given || json_object_update(*entry, given) == 0) ? SHORE_OK : shore_out_of_memory(task);
}
