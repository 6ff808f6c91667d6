/* The storage stage: moves a task's cells to or from a backend. */
#include "candidates.h"

static shore_status write_given(shore_task *task)
{
    const shore_core *core = task->core;
    const shore_range *box = task->request->box;
    shore_run all = {0, task->request->run.rows};
    const shore_run *runs = task->runs ? task->runs : &all;
    size_t count = task->runs ? task->run_count : 1;

    if (task->stream)
        return core->write_stream(core, task->writing, task->cells, box, runs, count, task->stream);
    return core->write(core, task->writing, task->cells, box, runs, count);
}

static shore_status put(void *instance, shore_task *task)
{
    (void)instance;
    return task->cells ? candidates_write(task, write_given) : SHORE_OK;
}

static shore_status get(void *instance, shore_task *task)
{
    const shore_core *core = task->core;
    const shore_view *view = task->view;
    json_t *fill = json_object_get(task->dictionary, "fill");
    shore_element element;
    uint64_t bytes_read = 0;

    (void)instance;
    shore_status status =
        fill ? core->parse_element(task->arena, fill, view->column.layout.datatype, &element) : SHORE_OK;
    if (status != SHORE_OK)
        return task->host->fail(status, "the option \"fill\": %s", task->host->error());

    /* The reply is complete first, so that nothing can fail once the cells have been handed over. */
    status = shore_tally(task, "bytes_read", 0);
    if (status != SHORE_OK)
        return status;

    /* Rows are filled only when the wait for them is over. */
    const shore_element *filler = fill && !task->patient ? &element : NULL;
    const shore_range *box = task->request->box;
    status = task->stream ? core->read_stream(core, view, box, filler, task->cells, task->stream, &bytes_read)
                          : core->read(core, view, view->run, box, filler, task->cells, &bytes_read);
    json_integer_set(json_object_get(task->reply, "bytes_read"), (json_int_t)bytes_read);
    return status;
}

static bool is_all_on(const shore_view *view, const char *backend)
{
    for (size_t i = 0; i < view->count; i++) {
        if (strcmp(view->placements[i].extent->backend, backend) != 0)
            return false;
    }
    return true;
}

static shore_status rewrite(void *context, const shore_view *view, shore_run run, const shore_range *box,
                            const shore_range *to_box)
{
    shore_task *task = context;

    return task->core->rewrite(task->core, task->writing, view, run, box, run.row - task->view->run.row, to_box);
}

static shore_status write_copied(shore_task *task)
{
    return task->core->each_written(task->view, task->request->box, rewrite, task);
}

static shore_status copy(void *instance, shore_task *task)
{
    shore_request *request = task->request;
    const shore_view *view = task->view;

    (void)instance;
    if (!view || (!request->sliced && is_all_on(view, request->backend)))
        return SHORE_OK;

    request->layout = shore_layout_of_box(&view->column.layout, request->box);
    return candidates_write(task, write_copied);
}

/* Extents that the commit stage took have no lease any more. */
static void finish(void *instance, shore_task *task, shore_status status)
{
    (void)instance;
    if (task->writing)
        task->core->end_writing(task->core, task->writing, status == SHORE_OK ? SHORE_INVALID : status);
}

static const shore_role roles[] = {
    {"put", "view transfer", "extents", put},
    {"get", "view transfer", "result", get},
    {"copy", "view", "extents", copy},
    {NULL},
};

static const shore_option options[] = {{"fill", "get"}, {NULL}};

SHORE_EXPORT const shore_stage shore_plugin_descriptor = {
    .plugin = {SHORE_PLUGIN(stage, "storage")},
    .roles = roles,
    .options = options,
    .finish = finish,
};
