/* Writes the cells of a column's copy, if that cannot share the source's. What was never written stays so. */
#include "copy_column.h"

#include <sys/param.h>

#include "candidates.h"
#include "excerpt.h"
#include "row_by_row.h"
#include "steps.h"

struct copying {
    shore_task *task;
    shore_excerpt excerpt;
    const shore_source *source;
    bool transformed;
    bool keeps_gaps;
    struct own_rows own;
};

/* Where the excerpt has the rows of a run. */
static shore_range locate_rows(const struct copying *copying, shore_run run)
{
    const shore_row_set *chosen = copying->excerpt.chosen;
    shore_range positions = {.step = 1};

    if (chosen) {
        positions.start = chosen->before(chosen, run.row);
        positions.count = chosen->before(chosen, run.row + run.rows) - positions.start;
    } else {
        copying->task->core->intersect(&(shore_range){run.row, run.rows, 1}, &copying->excerpt.rows, 1,
                                       &(shore_range){0}, &positions);
    }
    return positions;
}

static shore_status write_region(const struct copying *copying, const shore_range *region, const shore_run *runs)
{
    const shore_core *core = copying->task->core;

    return core->write_source(core, copying->task->writing, copying->source, region, region + 1, runs);
}

/* The view is that of a fragment, whose rows keep their numbers there. */
static shore_status write_in_place(const struct copying *copying, shore_run run, shore_range *region)
{
    const struct own_rows *own = &copying->own;
    shore_status status = SHORE_OK;
    uint64_t before = 0;

    for (size_t i = 0; status == SHORE_OK && i < own->count; before += own->runs[i++].rows) {
        uint64_t first = MAX(run.row, own->runs[i].row);
        uint64_t end = MIN(run.row + run.rows, own->runs[i].row + own->runs[i].rows);

        region[0] = (shore_range){before + first - own->runs[i].row, end - first, 1};
        if (first < end)
            status = write_region(copying, region, &(shore_run){first, end - first});
    }
    return status;
}

static shore_status write_written(void *context, const shore_view *view, shore_run run, const shore_range *box,
                                  const shore_range *positions)
{
    const struct copying *copying = context;
    shore_range region[SHORE_COLUMN_AXES] = {locate_rows(copying, run)};

    (void)box;
    memcpy(region + 1, positions, view->column.layout.ndim * sizeof *positions);
    return row_by_row_target(copying->task) ? write_in_place(copying, run, region)
                                            : write_region(copying, region, &(shore_run){region->start, region->count});
}

static shore_status write_copied(void *context)
{
    const struct copying *copying = context;
    shore_range whole[SHORE_COLUMN_AXES];

    if (copying->keeps_gaps)
        return copying->task->core->each_written(copying->excerpt.view, copying->excerpt.box, write_written, context);
    shore_whole_region(copying->source, whole);
    return copying->own.count > 0 ? write_region(copying, whole, copying->own.runs) : SHORE_OK;
}

static shore_status write_carried(void *context)
{
    shore_task *task = context;
    shore_view *view = task->view;
    shore_written *written = &task->writing->written;
    shore_status status = SHORE_OK;

    qsort(view->placements, view->count, sizeof *view->placements, shore_compare_age);
    for (size_t i = 0; status == SHORE_OK && i < view->count; i++) {
        status = task->core->carry(task->core, task->writing, view->placements[i].extent, view->column.layout.datatype);
        if (status == SHORE_OK)
            written->placements[written->count - 1].row = view->placements[i].row - view->run.row;
    }
    return status;
}

/* Lossy cells cannot be encoded again, so they go as they are, if the copy has them whole. */
static bool is_best_carried(const shore_view *view)
{
    bool lossy = false;

    for (const shore_placement *placement = view->placements; placement < view->placements + view->count; placement++) {
        if (placement->rows < placement->extent->rows || placement->row < view->run.row ||
            placement->row + placement->rows > view->run.row + view->run.rows)
            return false;
        lossy |= placement->extent->lossy;
    }
    return lossy;
}

static bool is_all_on(const shore_view *view, const char *backend)
{
    for (size_t i = 0; backend && i < view->count; i++) {
        if (strcmp(view->placements[i].extent->backend, backend) != 0)
            return false;
    }
    return true;
}

static shore_status take_all_rows(struct copying *copying)
{
    shore_task *task = copying->task;
    uint64_t rows = copying->excerpt.chosen && copying->keeps_gaps ? locate_rows(copying, task->view->run).count
                                                                   : copying->source->rows;

    copying->own =
        (struct own_rows){task->host->duplicate(task->arena, &(shore_run){0, rows}, sizeof(shore_run)), 1, rows};
    return copying->own.runs ? SHORE_OK : SHORE_NO_MEMORY;
}

/* If the result does not suit, the client is told to carry it. */
static shore_status open_row_by_row(struct copying *copying, const shore_steps *steps)
{
    shore_task *task = copying->task;
    const shore_source *all = NULL;

    shore_status status = task->core->open_subject(task, &copying->excerpt, &all);
    shore_source *subject = status == SHORE_OK ? task->core->relabel(task, all) : NULL;
    if (!subject)
        return status == SHORE_OK ? SHORE_NO_MEMORY : status;

    subject->pointwise = true;
    copying->source = subject;
    status = task->core->transform(task, steps->transforming, &copying->source);
    if (status != SHORE_OK)
        return status;

    task->concluded = task->request->sliced || !row_by_row_suits(subject, copying->source);
    if (task->concluded)
        return shore_answer(task, "carry", json_string("into"));
    copying->transformed = true;
    copying->keeps_gaps = copying->source->pointwise;

    /* The task names rows of the object, which have other numbers in a fragment. */
    status = task->core->catalog->find(task->core->catalog_instance, task->arena, &task->request->name,
                                       (shore_run){0, SHORE_ALL_ROWS}, task->view);
    return status == SHORE_OK ? row_by_row_narrow(task, &copying->source, &copying->own) : status;
}

static shore_status open_source(struct copying *copying, const shore_steps *steps)
{
    shore_task *task = copying->task;
    const shore_core *core = task->core;
    bool spread = json_object_get(task->dictionary, "spread");
    const shore_source *subject = NULL;

    shore_status status = spread || json_array_size(steps->transforming) > 0
                              ? core->open_subject(task, &copying->excerpt, &subject)
                              : core->open_excerpt(core, task->arena, &copying->excerpt, &subject);
    copying->source = subject;
    if (status == SHORE_OK)
        status = core->transform(task, steps->transforming, &copying->source);
    if (status != SHORE_OK)
        return status;

    copying->transformed = copying->source != subject;
    copying->keeps_gaps = !spread && copying->source->pointwise;
    status = take_all_rows(copying);
    if (status != SHORE_OK || spread || copying->keeps_gaps)
        return status == SHORE_OK ? core->gather(task, &copying->source) : status;

    /* A gap has no place in what such steps make. */
    copying->excerpt.complete = true;
    return core->open_excerpt(core, task->arena, &copying->excerpt, &(const shore_source *){NULL});
}

/* Rows that go into a column are missing by its attributes. */
static shore_status describe_target(shore_task *task, json_t *attributes)
{
    const shore_core *core = task->core;
    shore_view view;

    if (!attributes)
        return shore_out_of_memory(task);
    if (task->request->whole)
        return SHORE_OK;

    shore_status status =
        core->catalog->find(core->catalog_instance, task->arena, &task->request->to, (shore_run){0}, &view);
    if (status != SHORE_OK)
        return status == SHORE_NOT_FOUND ? SHORE_OK : status;
    return core->describe_missing(core, &(shore_writing){task->arena, .column = view.column.id}, attributes);
}

static shore_status report_traffic(shore_task *task)
{
    shore_status status = shore_tally(task, "bytes_read", task->bytes_read);

    if (status == SHORE_OK && task->client && json_object_get(task->dictionary, "process"))
        status = shore_tally(task, "bytes_moved", task->bytes_moved);
    return status;
}

static shore_status rewrite(shore_task *task, const shore_row_set *chosen, shore_steps *steps,
                            const shore_source **result)
{
    shore_request *request = task->request;
    json_auto_t *attributes = json_object();
    shore_range *box = task->host->allocate(task->arena, SHORE_MAX_DIMS * sizeof *box);
    if (!box)
        return SHORE_NO_MEMORY;

    struct copying copying = {task, excerpt_of_task(task, chosen, box)};
    shore_status status = (row_by_row_target(task) ? open_row_by_row : open_source)(&copying, steps);
    if (status != SHORE_OK || task->concluded)
        return status;

    status = steps_add_inherited(task, steps);
    if (status == SHORE_OK)
        status = describe_target(task, attributes);
    if (status != SHORE_OK)
        return status;

    const shore_source *source = copying.source;
    shore_writing model = {task->arena, .steps = steps->storing, .column = task->view->column.id,
                           .attributes = attributes};
    if (copying.transformed && request->whole)
        model = (shore_writing){task->arena, .steps = steps->storing, .attributes = source->labels.attributes};
    request->layout = source->layout;
    request->copied_rows = copying.own.length;
    *result = copying.transformed ? source : NULL;

    status = steps_check_recorded(task, request->to.column, &source->layout);
    if (status == SHORE_OK)
        status = task->core->check_steps(task->core, &model, &source->layout);
    if (status == SHORE_OK)
        status = candidates_write(task, &model, write_copied, &copying);
    return status == SHORE_OK ? report_traffic(task) : status;
}

shore_status copy_column(shore_task *task, const shore_row_set *chosen, shore_steps *steps, const shore_source **result)
{
    shore_request *request = task->request;
    const shore_view *view = task->view;
    bool has_steps = json_array_size(steps->transforming) + json_array_size(steps->storing) > 0;

    *result = NULL;
    if (chosen || has_steps || request->sliced || request->level > 0 || json_object_get(task->dictionary, "spread"))
        return rewrite(task, chosen, steps, result);

    shore_status status = steps_check_recorded(task, request->to.column, &view->column.layout);
    if (status != SHORE_OK || is_all_on(view, request->backend))
        return status;
    if (!is_best_carried(view))
        return rewrite(task, NULL, steps, result);

    request->layout = view->column.layout;
    request->copied_rows = view->run.rows;
    return candidates_write(task, &(shore_writing){task->arena}, write_carried, task);
}

shore_status copy_column_commit(shore_task *task, const shore_name *to, json_t *labels)
{
    const shore_core *core = task->core;
    const shore_request *request = task->request;
    shore_transfer transfer = {request->name,
                               *to,
                               task->view->run,
                               .whole = true,
                               .backend = request->backend,
                               .overwrite = true,
                               .on_put = json_object_get(task->dictionary, "on_put"),
                               .on_get = json_object_get(task->dictionary, "on_get"),
                               .labels = labels};

    if (task->writing) {
        transfer.layout = &request->layout;
        transfer.written = task->writing->written;
        transfer.rows = request->copied_rows;
    }
    shore_status status = core->catalog->copy(core->catalog_instance, &transfer, &(shore_outcome){0});
    if (task->writing)
        core->end_writing(core, task->writing, status);
    return status;
}
