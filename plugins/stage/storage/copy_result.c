/* The copy of a column whose transforming steps make a new one. That is made in a draft with its coordinates, so that
 * they reach the target in one commit. */
#include "copy_result.h"

#include "../../common/adoption/adoption.h"
#include "../../common/draft.h"
#include "copy_column.h"
#include "result.h"

/* A partitioned object gets its cells from the client, so the columns must have their names before they are carried. */
static shore_status name_for_fragments(shore_task *task, const shore_name *made)
{
    shore_request *request = task->request;
    json_auto_t *coordinates = json_array();
    const char *name;
    json_t *labels;

    if (task->may_see && !task->may_see(task, request->to.doid))
        return task->host->fail(SHORE_DENIED, "the client has no right to read the coordinates of %s",
                                request->to.doid);

    shore_status status = adoption_plan(task, made, &request->to, &request->labels);
    json_object_foreach(json_object_get(request->labels, "beside"), name, labels) {
        if (json_array_append_new(coordinates, json_string(name)) != 0)
            return shore_out_of_memory(task);
    }
    return status == SHORE_OK ? shore_answer(task, "coordinates", json_incref(coordinates)) : status;
}

static shore_status hand_to_client(shore_task *task, shore_name made, bool adopted)
{
    shore_status status = shore_answer(task, "column", json_string(adopted ? task->request->to.column : made.column));

    if (status == SHORE_OK)
        status = shore_tally(task, "rows", task->request->copied_rows);
    if (status == SHORE_OK && adopted)
        status = name_for_fragments(task, &made);
    made.column = adopted ? made.column : NULL;
    return status == SHORE_OK ? draft_hand_on(task, &made) : status;
}

static shore_status hand_on(shore_task *task, const shore_name *made)
{
    json_t *carriage = json_object_get(task->dictionary, "for_carriage");

    if (carriage)
        return hand_to_client(task, *made, json_is_true(json_object_get(carriage, "adopt")));
    return json_object_set(task->dictionary, "with_coordinates", json_true()) == 0 ? draft_hand_on(task, made)
                                                                                   : shore_out_of_memory(task);
}

shore_status copy_result(shore_task *task, const shore_row_set *chosen, shore_steps *steps)
{
    const shore_core *core = task->core;
    shore_request *request = task->request;
    const shore_source *result = NULL;

    request->overwrite &= request->whole;
    request->whole = true;
    request->to_row = 0;
    shore_status status = draft_require_vacancy(task);
    if (status != SHORE_OK || task->concluded)
        return status;

    status = copy_column(task, chosen, steps, &result);
    if (status == SHORE_OK)
        status = core->catalog->begin_session(core->catalog_instance, &request->draft_session);
    if (status != SHORE_OK)
        return status;

    shore_name made = {DRAFT, RESULT_COLUMN, .session = request->draft_session};
    status = result ? result_keep(task, result, &made) : copy_column_commit(task, &made, NULL);
    return status == SHORE_OK ? hand_on(task, &made) : status;
}
