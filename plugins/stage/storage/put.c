/* Writes the cells of a put. */
#include <shore/builtin/turn.h>

#include "candidates.h"
#include "roles.h"
#include "steps.h"

struct putting {
    shore_task *task;
    const shore_source *transformed; /* NULL if the cells are written as they come */
};

static shore_status write_given(void *context)
{
    const struct putting *putting = context;
    shore_task *task = putting->task;
    const shore_core *core = task->core;
    const shore_range *box = task->request->box;
    shore_run all = {0, task->request->run.rows};
    const shore_run *runs = task->runs ? task->runs : &all;
    size_t count = task->runs ? task->run_count : 1;

    if (putting->transformed) {
        shore_range whole[SHORE_COLUMN_AXES];
        shore_whole_region(putting->transformed, whole);
        return core->write_source(core, task->writing, putting->transformed, whole, box, runs);
    }
    if (task->stream)
        return core->write_stream(core, task->writing, task->cells, box, runs, count, task->stream);
    return core->write(core, task->writing, task->cells, box, runs, count);
}

static shore_status transform(struct putting *putting, const shore_steps *steps)
{
    shore_task *task = putting->task;
    const shore_source *given;

    shore_status status =
        task->core->open_given(task->arena, task->cells, task->request->run.rows, task->stream, &given);
    if (status != SHORE_OK)
        return status;

    const shore_source *source = given;
    status = steps_transform_in_place(task, steps, &source);
    if (status == SHORE_OK && source != given && shore_datatype_size(given->layout.datatype) == 0)
        return task->host->fail(SHORE_UNSUPPORTED, "no step can transform the strings or bytes of a put");
    putting->transformed = source != given ? source : NULL;
    return status;
}

/* The owner of a partitioned object has the steps and the attributes, and its fragments have the cells. */
static shore_status instruct_fragments(shore_task *task, const shore_writing *model)
{
    const char *recorded = task->view && task->view->column.on_put ? task->view->column.on_put : "[]";
    json_t *given = json_object_get(task->dictionary, "on_put");
    json_t *options = json_pack("{s:o, s:{}}", "on_put",
                                given ? json_incref(given) : json_loads(recorded, JSON_ALLOW_NUL, NULL), "attributes");

    shore_status status = shore_answer(task, "for_fragments", options);
    return status == SHORE_OK ? task->core->describe_missing(task->core, model, json_object_get(options, "attributes"))
                              : status;
}

static shore_status put_cells(shore_task *task)
{
    struct putting putting = {task};
    AUTO_STEPS steps = {0};

    shore_status status = steps_of_put(task, &steps);
    shore_writing model = {
        .arena = task->arena,
        .by_rows = shore_flag(task, "only_gaps"),
        .batch = task->runs && !task->object,
        .steps = steps.storing,
        .column = task->view ? task->view->column.id : 0,
        .attributes = json_object_get(task->dictionary, "attributes"),
    };

    /* A step may look values up in a table that the put before this one writes. */
    if (status == SHORE_OK && json_array_size(steps.transforming) > 0)
        status = shore_await_turn(task->turn);
    if (status == SHORE_OK && json_array_size(steps.transforming) > 0)
        status = transform(&putting, &steps);
    if (status == SHORE_OK)
        status = task->core->check_steps(task->core, &model, &task->request->layout);
    if (status == SHORE_OK && task->request->extension > 0 && json_object_get(task->dictionary, "fragment"))
        status = instruct_fragments(task, &model);
    return status == SHORE_OK ? candidates_write(task, &model, write_given, &putting) : status;
}

shore_status storage_put(void *instance, shore_task *task)
{
    const shore_request *request = task->request;

    (void)instance;
    if (!task->cells && !task->view)
        return SHORE_OK;

    shore_status status =
        steps_check_recorded(task, request->name.column, task->cells ? &request->layout : &task->view->column.layout);
    return status == SHORE_OK && task->cells ? put_cells(task) : status;
}
