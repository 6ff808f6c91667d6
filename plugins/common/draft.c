/* The drafts in which a copy is made, before the commit stage takes it to its target. */
#include "draft.h"

#include "names.h"

shore_status draft_begin(const shore_task *task, const shore_name *from, uint64_t *session)
{
    const shore_core *core = task->core;

    shore_status status = core->catalog->begin_session(core->catalog_instance, session);
    if (status != SHORE_OK)
        return status;
    return core->catalog->copy(core->catalog_instance,
                               &(shore_transfer){*from, {DRAFT, .session = *session}, .whole = true},
                               &(shore_outcome){0});
}

/* If it cannot be removed, it expires. */
void draft_end(const shore_task *task, uint64_t session)
{
    const shore_core *core = task->core;

    if (!session)
        return;
    SHORE_AUTO_FREE char *error = strdup(task->host->error());
    name_remove(task, &(shore_name){DRAFT, .session = session});
    core->catalog->end_session(core->catalog_instance, session);
    task->host->fail(SHORE_OK, "%s", error ? error : "out of memory");
}

/* Whether a task with an id of the caller's own is a repeat is for the commit to say. */
shore_status draft_require_vacancy(shore_task *task)
{
    const shore_core *core = task->core;
    const shore_request *request = task->request;
    shore_outcome outcome = {0};
    bool exists;

    if (request->overwrite || json_object_get(task->dictionary, "for_carriage"))
        return SHORE_OK;
    if (request->receipt.id && !json_object_get(task->dictionary, "request_serial"))
        return SHORE_OK;

    shore_status status = name_exists(task, &request->to, &exists);
    if (status != SHORE_OK || !exists)
        return status;
    status = core->catalog->recall(core->catalog_instance, request->receipt, &outcome);
    if (status != SHORE_OK)
        return status;
    if (!outcome.repeated)
        return task->host->fail(SHORE_EXISTS, "the target exists; the option \"overwrite\" replaces it");

    task->concluded = true;
    status = shore_tally(task, "row", outcome.row);
    return status == SHORE_OK ? shore_answer(task, "repeated", json_true()) : status;
}

shore_status draft_hand_on(shore_task *task, const shore_name *made)
{
    shore_request *request = task->request;
    json_t *carriage = json_object_get(task->dictionary, "for_carriage");
    const char *snapshot = json_string_value(json_object_get(carriage, "snapshot"));

    if (carriage && (!snapshot || !task->session))
        return task->host->fail(SHORE_INVALID, "the option \"for_carriage\" needs a \"snapshot\", and a session");
    if (carriage)
        request->to =
            (shore_name){request->name.doid, made->column ? request->to.column : NULL, snapshot, task->session};
    request->name = *made;
    request->backend = made->column ? request->backend : NULL;
    return SHORE_OK;
}
