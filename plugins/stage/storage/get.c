/* Reads the cells of a get. */
#include <shore/builtin/services.h>

#include "excerpt.h"
#include "roles.h"
#include "steps.h"

struct row_numbers {
    shore_source source; /* first */
    const shore_row_set *chosen;
};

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

/* What the sender of an errand wants of the result. */
static shore_status narrow_to_errand(shore_task *task, json_t *errand, const shore_source **source)
{
    const shore_core *core = task->core;
    json_t *fragment = json_object_get(errand, "rows_of");
    shore_status status = SHORE_OK;
    shore_pick pick = {0};
    size_t axis;
    json_t *bounds;

    if (fragment && !(*source)->spread)
        return task->host->fail(SHORE_INVALID, "the steps leave no rows in the fragments");
    if (fragment)
        status = core->rows_in_fragment(task, *source, (uint32_t)json_integer_value(fragment), &pick.set);
    if (status == SHORE_OK && fragment)
        status = core->pick(task, 0, pick, source);

    json_array_foreach(json_object_get(errand, "region"), axis, bounds) {
        shore_range range;

        if (status != SHORE_OK)
            break;
        if (axis > (*source)->layout.ndim || !shore_range_from_json(bounds, &range) ||
            (uint64_t)json_integer_value(json_array_get(bounds, 1)) > shore_axis_length(*source, (uint32_t)axis))
            return task->host->fail(SHORE_CHANGED, "the result has no such region");
        status = core->pick(task, (uint32_t)axis, (shore_pick){range}, source);
    }
    return status;
}

static shore_status transform(shore_task *task, const shore_excerpt *excerpt, const shore_steps *steps,
                              const shore_source **source)
{
    json_t *spread = json_object_get(task->dictionary, "spread");

    task->runs_on_get = !shore_flag(task, "verbatim") || json_is_true(json_object_get(spread, "on_get"));
    shore_status status = task->core->open_subject(task, excerpt, source);
    if (status == SHORE_OK)
        status = task->core->transform(task, steps->transforming, source);
    if (status != SHORE_OK)
        return status;
    return json_object_get(spread, "errand") ? narrow_to_errand(task, json_object_get(spread, "errand"), source)
                                             : task->core->gather(task, source);
}

static bool has_steps(const shore_task *task, const shore_steps *steps)
{
    return json_array_size(steps->transforming) > 0 && !shore_flag(task, "row_numbers");
}

static shore_status deliver(shore_task *task, const shore_steps *steps, const shore_element *fill)
{
    const shore_core *core = task->core;
    bool spread = json_object_get(task->dictionary, "spread");
    shore_range box[SHORE_MAX_DIMS];
    SHORE_ROW_SET *chosen = NULL;
    const shore_source *source;

    shore_status status = spread ? SHORE_OK : choose(task, &chosen);
    if (status != SHORE_OK)
        return status;

    shore_excerpt excerpt = excerpt_of_task(task, chosen, box);
    excerpt.fill = fill;
    excerpt.complete = true;
    if (spread || has_steps(task, steps))
        status = transform(task, &excerpt, steps, &source);
    else if (chosen && shore_flag(task, "row_numbers"))
        status = open_numbers(task, chosen, &source);
    else
        status = core->open_excerpt(core, task->arena, &excerpt, &source);

    if (status == SHORE_OK && (has_steps(task, steps) || chosen || task->request->level > 0))
        status = shore_answer(task, "processed", json_true());
    if (status == SHORE_OK && task->client && has_steps(task, steps))
        status = shore_tally(task, "bytes_moved", 0);
    return status == SHORE_OK ? core->deliver(core, source, task->cells, task->stream) : status;
}

static void add_to_reply(shore_task *task, const char *key, uint64_t amount)
{
    json_t *count = json_object_get(task->reply, key);

    json_integer_set(count, json_integer_value(count) + (json_int_t)amount);
}

static shore_status read_cells(shore_task *task, const shore_steps *steps, const shore_element *fill)
{
    const shore_view *view = task->view;
    bool plain = !task->stream && task->request->level == 0 && json_array_size(steps->transforming) == 0 &&
                 !json_object_get(task->dictionary, "where");
    uint64_t bytes_read = 0;

    shore_status status =
        plain ? task->core->read(task->core, view, view->run, task->request->box, fill, task->cells, &bytes_read)
              : deliver(task, steps, fill);
    add_to_reply(task, "bytes_read", bytes_read + task->bytes_read);
    add_to_reply(task, "bytes_moved", task->bytes_moved);
    return status;
}

/* The client of a partitioned object learns from the owner that there are steps, and then sends it the whole get. */
static shore_status ask_for_spread(shore_task *task, shore_steps *steps)
{
    if (!json_object_get(task->dictionary, "fragment") || json_object_get(task->dictionary, "spread") ||
        !has_steps(task, steps))
        return SHORE_OK;
    json_array_clear(steps->transforming);
    return shore_answer(task, "spread", json_true());
}

shore_status storage_get(void *instance, shore_task *task)
{
    json_t *fill = json_object_get(task->dictionary, "fill");
    AUTO_STEPS steps = {0};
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
    if (status == SHORE_OK)
        status = ask_for_spread(task, &steps);

    /* Rows are filled only when the wait for them is over. */
    return status == SHORE_OK ? read_cells(task, &steps, fill && !task->patient ? &element : NULL) : status;
}
