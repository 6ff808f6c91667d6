/* Writes the cells of a column's copy, if that cannot share the source's. What was never written stays so. */
#include <shore/processor.h>

#include "candidates.h"
#include "roles.h"
#include "steps.h"

struct copying {
    shore_task *task;
    shore_excerpt excerpt;
    const shore_source *source;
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

static shore_status write_region(const struct copying *copying, const shore_range *region)
{
    const shore_core *core = copying->task->core;

    return core->write_source(core, copying->task->writing, copying->source, region, region + 1,
                              &(shore_run){region[0].start, region[0].count});
}

static shore_status write_written(void *context, const shore_view *view, shore_run run, const shore_range *box,
                                  const shore_range *positions)
{
    shore_range region[SHORE_COLUMN_AXES] = {locate_rows(context, run)};

    (void)box;
    memcpy(region + 1, positions, view->column.layout.ndim * sizeof *positions);
    return write_region(context, region);
}

static shore_status write_copied(void *context)
{
    const struct copying *copying = context;
    shore_range whole[SHORE_COLUMN_AXES];

    if (copying->source->pointwise)
        return copying->task->core->each_written(copying->excerpt.view, copying->excerpt.box, write_written, context);
    shore_whole_region(copying->source, whole);
    return write_region(copying, whole);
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

static shore_status open_source(struct copying *copying, const shore_steps *steps)
{
    shore_task *task = copying->task;
    const shore_core *core = task->core;

    shore_status status = json_array_size(steps->transforming) > 0
                              ? core->open_subject(task, &copying->excerpt, &copying->source)
                              : core->open_excerpt(core, task->arena, &copying->excerpt, &copying->source);
    if (status == SHORE_OK)
        status = core->transform(task, steps->transforming, &copying->source);
    if (status != SHORE_OK || copying->source->pointwise)
        return status;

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

static shore_status rewrite(shore_task *task, const shore_row_set *chosen, shore_steps *steps)
{
    shore_request *request = task->request;
    shore_range box[SHORE_MAX_DIMS];
    _Atomic uint64_t bytes_read = 0;
    json_auto_t *attributes = json_object();
    struct copying copying = {task, storage_excerpt(task, box)};

    copying.excerpt.chosen = chosen;
    copying.excerpt.bytes_read = &bytes_read;
    shore_status status = open_source(&copying, steps);
    if (status == SHORE_OK)
        status = steps_add_inherited(task, steps);
    if (status == SHORE_OK)
        status = describe_target(task, attributes);
    if (status != SHORE_OK)
        return status;

    const shore_source *source = copying.source;
    shore_writing model = {task->arena, .steps = steps->storing, .column = task->view->column.id,
                           .attributes = attributes};
    request->layout = source->layout;
    request->copied_rows = chosen && source->pointwise ? locate_rows(&copying, task->view->run).count : source->rows;

    status = steps_check_recorded(task, request->to.column, &source->layout);
    if (status == SHORE_OK)
        status = task->core->check_steps(task->core, &model, &source->layout);
    if (status == SHORE_OK)
        status = candidates_write(task, &model, write_copied, &copying);
    return status == SHORE_OK ? shore_tally(task, "bytes_read", bytes_read) : status;
}

shore_status copy_column(shore_task *task, const shore_row_set *chosen, bool of_object)
{
    shore_request *request = task->request;
    const shore_view *view = task->view;
    SCOPED_STEPS steps = {0};

    shore_status status = steps_of_copy(task, of_object, &steps);
    if (status != SHORE_OK)
        return status;

    bool has_steps = json_array_size(steps.transforming) + json_array_size(steps.storing) > 0;
    if (chosen || has_steps || request->sliced || request->level > 0)
        return rewrite(task, chosen, &steps);

    status = steps_check_recorded(task, request->to.column, &view->column.layout);
    if (status != SHORE_OK || is_all_on(view, request->backend))
        return status;
    if (!is_best_carried(view))
        return rewrite(task, NULL, &steps);

    request->layout = view->column.layout;
    request->copied_rows = view->run.rows;
    return candidates_write(task, &(shore_writing){task->arena}, write_carried, task);
}

shore_status storage_copy(void *instance, shore_task *task)
{
    const shore_request *request = task->request;
    SHORE_ROW_SET *chosen = NULL;

    (void)instance;
    if (!task->view)
        return request->reworked ? copy_object(task) : SHORE_OK;

    shore_status status = json_object_get(task->dictionary, "where")
                              ? shore_choose_rows(task, &request->name, task->view->run, task->view, &chosen)
                              : SHORE_OK;
    return status == SHORE_OK ? copy_column(task, chosen, false) : status;
}
