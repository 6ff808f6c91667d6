/* The storage stage: moves a task's cells to or from a backend. */
#include <sys/param.h>

#include <shore/stage.h>

/* Each rewrite looks through all placements of its view, so a copy goes through few at a time. */
enum {
    WINDOW_PLACEMENTS = 256
};

static shore_status begin_writing(shore_task *task, const char *backend)
{
    task->writing = task->host->allocate(task->arena, sizeof *task->writing);
    if (!task->writing)
        return SHORE_NO_MEMORY;
    *task->writing = (shore_writing){task->arena, backend, task->request->durable || task->request->overwrite};
    return SHORE_OK;
}

static shore_status put(void *instance, shore_task *task)
{
    const shore_request *request = task->request;
    shore_run all = {0, request->run.rows};

    (void)instance;
    if (!task->cells)
        return SHORE_OK;

    shore_status status =
        begin_writing(task, request->backend || !task->view ? request->backend : task->view->column.backend);
    if (status != SHORE_OK)
        return status;

    const shore_core *core = task->core;
    const shore_run *runs = task->runs ? task->runs : &all;
    size_t count = task->runs ? task->run_count : 1;
    if (task->stream)
        return core->write_stream(core, task->writing, task->cells, request->box, runs, count, task->stream);
    return core->write(core, task->writing, task->cells, request->box, runs, count);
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

static int compare_rows(const void *one, const void *other)
{
    uint64_t first = ((const shore_piece *)one)->run.row;
    uint64_t second = ((const shore_piece *)other)->run.row;

    return (first > second) - (first < second);
}

static shore_status rewrite(shore_task *task, const shore_view *window, shore_run run, const shore_range *box,
                            const shore_range *to_box)
{
    if (run.rows == 0)
        return SHORE_OK;
    return task->core->rewrite(task->core, task->writing, window, run, box, run.row - task->view->run.row, to_box);
}

/* What there is of rows that are not complete goes piece by piece. Both lists are in order of row. */
static shore_status rewrite_gaps(shore_task *task, const shore_view *window, const shore_plan *plan)
{
    const shore_run *gap = plan->gaps;
    const shore_run *gaps_end = plan->gaps + plan->gap_count;
    shore_status status = SHORE_OK;

    for (size_t i = 0; status == SHORE_OK && i < plan->piece_count; i++) {
        const shore_extent *extent = plan->pieces[i].placement->extent;
        shore_run run = plan->pieces[i].run;
        shore_range box[SHORE_MAX_DIMS];
        shore_range to_box[SHORE_MAX_DIMS];

        task->core->intersect(extent->box, task->request->box, extent->ndim, box, to_box);
        while (gap < gaps_end && gap->row + gap->rows <= run.row)
            gap++;
        for (const shore_run *at = gap; status == SHORE_OK && at < gaps_end && at->row < run.row + run.rows; at++) {
            uint64_t first = MAX(at->row, run.row);
            status = rewrite(task, window, (shore_run){first, MIN(at->row + at->rows, run.row + run.rows) - first}, box,
                             to_box);
        }
    }
    return status;
}

static shore_status rewrite_window(void *context, const shore_view *window)
{
    shore_task *task = context;
    shore_range to_box[SHORE_MAX_DIMS];
    uint64_t row = window->run.row;
    shore_plan plan;

    shore_whole_box(&task->request->layout, to_box);
    shore_status status = task->core->plan(task->arena, window, window->run, task->request->box, &plan);
    for (size_t i = 0; status == SHORE_OK && i <= plan.gap_count; i++) {
        shore_run gap = i < plan.gap_count ? plan.gaps[i] : (shore_run){window->run.row + window->run.rows};
        status = rewrite(task, window, (shore_run){row, gap.row - row}, task->request->box, to_box);
        row = gap.row + gap.rows;
    }
    if (status != SHORE_OK || plan.gap_count == 0 || plan.piece_count == 0)
        return status;

    qsort(plan.pieces, plan.piece_count, sizeof *plan.pieces, compare_rows);
    return rewrite_gaps(task, window, &plan);
}

static shore_status copy(void *instance, shore_task *task)
{
    shore_request *request = task->request;
    const shore_view *view = task->view;

    (void)instance;
    if (!view || (!request->sliced && is_all_on(view, request->backend)))
        return SHORE_OK;

    request->layout = shore_layout_of_box(&view->column.layout, request->box);
    shore_status status = begin_writing(task, request->backend ? request->backend : view->column.backend);
    if (status != SHORE_OK || shore_box_elements(request->box, request->layout.ndim) == 0)
        return status;
    return task->core->each_window(view, view->run, WINDOW_PLACEMENTS, rewrite_window, task);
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
