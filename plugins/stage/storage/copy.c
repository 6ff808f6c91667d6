/* Chooses how a copy is made: by the commit alone, as one column, with coordinates, row by row, or as an object. */
#include <shore/builtin/services.h>

#include "../../common/names.h"
#include "copy_column.h"
#include "copy_object.h"
#include "copy_result.h"
#include "result.h"
#include "roles.h"
#include "row_by_row.h"
#include "steps.h"

/* Unless the sender asks to `store` it here, the storing steps are given back for the result's target. */
static shore_status prepare_carriage(shore_task *task, const shore_steps *steps)
{
    task->concluded = json_array_size(steps->transforming) == 0;
    if (task->concluded)
        return SHORE_OK;
    if (json_is_true(json_object_get(json_object_get(task->dictionary, "for_carriage"), "store")))
        return shore_answer(task, "process", json_array());

    shore_status status = shore_answer(task, "process", json_incref(steps->storing));
    if (status == SHORE_OK && json_object_set(task->dictionary, "process", steps->transforming) != 0)
        return shore_out_of_memory(task);
    return status;
}

/* Rows that go into a column that is there take its labels. */
static shore_status makes_column(const shore_task *task, bool *makes)
{
    const shore_request *request = task->request;
    bool exists;

    *makes = request->whole || json_object_get(task->dictionary, "for_carriage");
    if (*makes || request->to_row != 0)
        return SHORE_OK;

    shore_status status = name_exists(task, &request->to, &exists);
    *makes = !exists;
    return status;
}

static shore_status copy_row_by_row(shore_task *task, shore_steps *steps, bool transforms)
{
    shore_request *request = task->request;
    const shore_source *result = NULL;

    request->whole = true;
    task->concluded = !transforms;
    shore_status status = transforms ? copy_column(task, NULL, steps, &result) : SHORE_OK;
    if (status != SHORE_OK || task->concluded)
        return status;

    request->to.column = row_by_row_target(task);
    request->labels = task->host->keep(task->arena, result_labels(result));
    return request->labels ? shore_tally(task, "rows", request->copied_rows) : SHORE_NO_MEMORY;
}

static shore_status copy_viewed(shore_task *task, bool transforms)
{
    const shore_request *request = task->request;
    SHORE_ROW_SET *chosen = NULL;
    AUTO_STEPS steps = {0};
    bool with_labels = false;

    shore_status status = steps_of_copy(task, false, &steps);
    if (status == SHORE_OK && json_object_get(task->dictionary, "where") &&
        !json_object_get(task->dictionary, "spread"))
        status = shore_choose_rows(task, &request->name, task->view->run, task->view, &chosen);
    if (status != SHORE_OK)
        return status;
    if (row_by_row_target(task))
        return copy_row_by_row(task, &steps, transforms);

    status = transforms ? makes_column(task, &with_labels) : SHORE_OK;
    if (status != SHORE_OK)
        return status;
    return with_labels ? copy_result(task, chosen, &steps)
                       : copy_column(task, chosen, &steps, &(const shore_source *){NULL});
}

shore_status storage_copy(void *instance, shore_task *task)
{
    const shore_request *request = task->request;
    AUTO_STEPS given = {json_array(), json_array()};

    (void)instance;
    shore_status status = given.transforming && given.storing
                              ? task->core->sort_steps(task->core, json_object_get(task->dictionary, "process"),
                                                       request->to.column, SHORE_STEPS_STRICT, &given)
                              : shore_out_of_memory(task);
    if (status == SHORE_OK && json_object_get(task->dictionary, "for_carriage"))
        status = prepare_carriage(task, &given);
    if (status != SHORE_OK || task->concluded)
        return status;

    if (task->view)
        return copy_viewed(task, json_array_size(given.transforming) > 0);
    if (row_by_row_target(task))
        return task->host->fail(SHORE_INVALID, "only a column with steps is made row by row");
    return request->reworked ? copy_object(task, given.transforming) : SHORE_OK;
}
