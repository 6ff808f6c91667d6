/* Reads the cells of a get. */
#include <shore/processor.h>

#include "roles.h"
#include "steps.h"

struct row_numbers {
    shore_source source; /* first */
    const shore_row_set *chosen;
};

static shore_range at_level(const shore_core *core, shore_range range, uint32_t level)
{
    shore_range multiples = {0, SHORE_ROW_LIMIT >> level, UINT64_C(1) << level};
    shore_range shared;

    if (level == 0)
        return range;
    return core->intersect(&range, &multiples, 1, &shared, &(shore_range){0}) ? shared : (shore_range){.step = 1};
}

shore_excerpt storage_excerpt(const shore_task *task, shore_range *box)
{
    const shore_request *request = task->request;
    const shore_view *view = task->view;

    for (uint32_t axis = 0; axis < view->column.layout.ndim; axis++)
        box[axis] = at_level(task->core, request->box[axis], request->level);
    return (shore_excerpt){view, at_level(task->core, shore_range_of(view->run), request->level), box};
}

static shore_status read_numbers(const shore_source *source, const shore_range *region, shore_cells *cells)
{
    const shore_row_set *chosen = ((const struct row_numbers *)source)->chosen;
    uint64_t at_once = region->step == 1 ? region->count : 1;

    for (uint64_t done = 0; done < region->count; done += at_once)
        chosen->list(chosen, region->start + done * region->step, at_once, (uint64_t *)cells->data + done);
    return SHORE_OK;
}

static shore_status open_numbers(shore_task *task, const shore_row_set *chosen, const shore_source **source)
{
    struct row_numbers numbers = {{read_numbers, {SHORE_INT64}, chosen->count, sizeof(int64_t)}, chosen};

    *source = task->host->duplicate(task->arena, &numbers, sizeof numbers);
    return *source ? SHORE_OK : SHORE_NO_MEMORY;
}

static shore_status choose(shore_task *task, shore_row_set **chosen)
{
    const shore_name *name = &task->request->name;
    bool needs_cells = !shore_flag(task, "row_numbers");

    if (!json_object_get(task->dictionary, "where"))
        return SHORE_OK;
    return shore_choose_rows(
        task, &(shore_name){name->doid, needs_cells ? name->column : NULL, name->snapshot, name->session},
        task->view->run, task->view, chosen);
}

/* The owner of a partitioned object has the steps, and its fragments have the cells. */
static shore_status instruct_fragments(shore_task *task, const shore_steps *steps, const shore_source *source)
{
    if (!source->pointwise)
        return task->host->fail(SHORE_UNSUPPORTED,
                                "the steps of a get from a partitioned object must work value by value");
    return shore_answer(task, "for_fragments", json_incref(steps->transforming));
}

static shore_status deliver(shore_task *task, const shore_steps *steps, const shore_element *fill,
                            _Atomic uint64_t *bytes_read)
{
    const shore_core *core = task->core;
    shore_range box[SHORE_MAX_DIMS];
    SHORE_ROW_SET *chosen = NULL;
    const shore_source *first;

    shore_status status = choose(task, &chosen);
    if (status != SHORE_OK)
        return status;

    shore_excerpt excerpt = storage_excerpt(task, box);
    excerpt = (shore_excerpt){excerpt.view, excerpt.rows, box, chosen, fill, true, bytes_read};
    if (chosen && shore_flag(task, "row_numbers"))
        status = open_numbers(task, chosen, &first);
    else
        status = core->open_excerpt(core, task->arena, &excerpt, &first);

    const shore_source *source = first;
    if (status == SHORE_OK && (!chosen || !shore_flag(task, "row_numbers")))
        status = steps_transform(task, steps, &source);
    if (status == SHORE_OK && source != first && json_object_get(task->dictionary, "fragment"))
        status = instruct_fragments(task, steps, source);
    if (status == SHORE_OK && (source != first || chosen || task->request->level > 0))
        status = shore_answer(task, "processed", json_true());
    return status == SHORE_OK ? core->deliver(core, source, task->cells, task->stream) : status;
}

static shore_status read_cells(shore_task *task, const shore_steps *steps, const shore_element *fill)
{
    const shore_view *view = task->view;
    bool plain = !task->stream && task->request->level == 0 && json_array_size(steps->transforming) == 0 &&
                 !json_object_get(task->dictionary, "where");
    _Atomic uint64_t delivered = 0;
    uint64_t bytes_read = 0;

    shore_status status =
        plain ? task->core->read(task->core, view, view->run, task->request->box, fill, task->cells, &bytes_read)
              : deliver(task, steps, fill, &delivered);

    json_t *count = json_object_get(task->reply, "bytes_read");
    json_integer_set(count, json_integer_value(count) + (json_int_t)(bytes_read + delivered));
    return status;
}

shore_status storage_get(void *instance, shore_task *task)
{
    json_t *fill = json_object_get(task->dictionary, "fill");
    SCOPED_STEPS steps = {0};
    shore_element element;

    (void)instance;
    shore_status status =
        fill ? task->core->parse_element(task->arena, fill, task->view->column.layout.datatype, &element) : SHORE_OK;
    if (status != SHORE_OK)
        return task->host->fail(status, "the option \"fill\": %s", task->host->error());

    /* The reply is complete first, so that nothing can fail once the cells have been handed over. */
    status = shore_tally(task, "bytes_read", 0);
    if (status == SHORE_OK)
        status = steps_of_get(task, &steps);

    /* Rows are filled only when the wait for them is over. */
    return status == SHORE_OK ? read_cells(task, &steps, fill && !task->patient ? &element : NULL) : status;
}
