/* Gathers the steps of a task, and nests those that transform cells. */
#include "steps.h"

#include <shore/builtin/services.h>

/* A get may have any rows, so the steps of `on_get` may take some by their numbers. */
#define TRIAL_ROWS (UINT64_C(1) << 30)

void steps_clear(shore_steps *steps)
{
    json_decref(steps->transforming);
    json_decref(steps->storing);
}

static shore_status begin_lists(const shore_task *task, shore_steps *steps)
{
    if (!steps->storing)
        *steps = (shore_steps){json_array(), json_array()};
    return steps->transforming && steps->storing ? SHORE_OK : shore_out_of_memory(task);
}

/* `origin` says in a message where the list comes from. */
static shore_status add_list(const shore_task *task, json_t *list, const char *origin, const char *column,
                             unsigned manner, shore_steps *steps)
{
    if (!list)
        return SHORE_OK;

    shore_status status = begin_lists(task, steps);
    if (status == SHORE_OK)
        status = task->core->sort_steps(task->core, list, column, manner, steps);
    return status == SHORE_OK ? SHORE_OK : task->host->fail(status, "%s: %s", origin, task->host->error());
}

static shore_status add_option(const shore_task *task, const char *key, const char *column, unsigned manner,
                               shore_steps *steps)
{
    json_t *list = json_object_get(task->dictionary, key);
    char origin[32];

    if (!list)
        return SHORE_OK;
    snprintf(origin, sizeof origin, "the option \"%s\"", key);
    return add_list(task, list, origin, column, manner, steps);
}

static shore_status add_recorded(const shore_task *task, const char *text, unsigned manner, shore_steps *steps)
{
    json_auto_t *list = text ? json_loads(text, JSON_ALLOW_NUL, NULL) : NULL;

    if (text && !list)
        return shore_out_of_memory(task);
    return add_list(task, list, "the column's steps", task->request->name.column, manner | SHORE_STEPS_LENIENT, steps);
}

static shore_status add_workflow(const shore_task *task, unsigned manner, shore_steps *steps)
{
    return add_list(task, task->steps, "the workflow's steps", task->request->name.column, manner | SHORE_STEPS_LENIENT,
                    steps);
}

static unsigned manner_of(const shore_task *task)
{
    return shore_flag(task, "verbatim") ? SHORE_STEPS_VERBATIM : SHORE_STEPS_STRICT;
}

shore_status steps_of_put(shore_task *task, shore_steps *steps)
{
    const char *column = task->request->name.column;
    unsigned manner = manner_of(task);

    shore_status status = add_option(task, "process", column, manner, steps);
    if (status == SHORE_OK && json_object_get(task->dictionary, "on_put"))
        status = add_option(task, "on_put", column, manner, steps);
    else if (status == SHORE_OK && task->view)
        status = add_recorded(task, task->view->column.on_put, manner, steps);
    return status == SHORE_OK ? add_workflow(task, manner, steps) : status;
}

shore_status steps_of_get(shore_task *task, shore_steps *steps)
{
    unsigned manner = manner_of(task);

    shore_status status = add_workflow(task, manner, steps);
    if (status == SHORE_OK)
        status = add_recorded(task, task->view->column.on_get, manner, steps);
    return status == SHORE_OK ? add_option(task, "process", task->request->name.column, SHORE_STEPS_STRICT, steps)
                              : status;
}

shore_status steps_of_copy(shore_task *task, bool of_object, shore_steps *steps)
{
    const char *column = task->request->to.column;

    shore_status status =
        add_option(task, "process", column, of_object ? SHORE_STEPS_LENIENT : SHORE_STEPS_STRICT, steps);
    return status == SHORE_OK ? add_option(task, "on_put", column, SHORE_STEPS_STRICT, steps) : status;
}

shore_status steps_add_inherited(shore_task *task, shore_steps *steps)
{
    shore_status status = begin_lists(task, steps);

    return status == SHORE_OK ? task->core->inherit_steps(task->core, task->view, steps->storing) : status;
}

shore_status steps_transform_in_place(shore_task *task, const shore_steps *steps, const shore_source **source)
{
    const shore_source *given = *source;

    shore_status status = task->core->transform(task, steps->transforming, source);
    if (status != SHORE_OK)
        return status;
    if (shore_same_layout(&(*source)->layout, &given->layout))
        return (*source)->pointwise
                   ? SHORE_OK
                   : task->host->fail(SHORE_INVALID, "the steps of a put must make each element of that alone, with no "
                                                     "operand, neighbour or subset; a copy's need not");
    return task->host->fail(SHORE_INVALID,
                            "the steps make %s of %s, but those of a put must keep the datatype and the shape; a "
                            "copy's need not",
                            shore_name_layout(&(*source)->layout).text, shore_name_layout(&given->layout).text);
}

/* The steps are tried on a column with no cells and no labels. */
static shore_status check_list(shore_task *task, const char *key, const char *column, const shore_layout *layout)
{
    const shore_core *core = task->core;
    shore_view empty = {.column.layout = *layout};
    bool putting = strcmp(key, "on_put") == 0;
    shore_range cell[SHORE_MAX_DIMS];
    AUTO_STEPS steps = {0};
    const shore_source *source;

    shore_status status = add_option(task, key, column, SHORE_STEPS_STRICT, &steps);
    if (status != SHORE_OK || !steps.storing)
        return status;
    if (!putting && json_array_size(steps.storing) > 0)
        return task->host->fail(SHORE_INVALID, "the option \"on_get\" has a step that says how to store cells; that "
                                               "belongs in \"on_put\"");

    shore_whole_box(layout, cell);
    status = core->open_excerpt(core, task->arena, &(shore_excerpt){&empty, {0, putting ? 0 : TRIAL_ROWS, 1}, cell},
                                &source);
    if (status == SHORE_OK)
        status = putting ? steps_transform_in_place(task, &steps, &source)
                         : core->transform(task, steps.transforming, &source);
    if (status == SHORE_OK)
        status = core->check_steps(core, &(shore_writing){task->arena, .steps = steps.storing}, layout);
    return status == SHORE_OK ? SHORE_OK : task->host->fail(status, "the option \"%s\": %s", key, task->host->error());
}

shore_status steps_check_recorded(shore_task *task, const char *column, const shore_layout *layout)
{
    shore_status status = SHORE_OK;

    if (json_object_get(task->dictionary, "on_put"))
        status = check_list(task, "on_put", column, layout);
    if (status == SHORE_OK && json_object_get(task->dictionary, "on_get"))
        status = check_list(task, "on_get", column, layout);
    return status;
}
