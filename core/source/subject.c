/* The cells with which the steps of a get or a copy begin. */
#include "subject.h"

#include <shore/builtin/spread.h>

#include "../arena.h"
#include "../error.h"
#include "column.h"
#include "excerpt.h"
#include "labels.h"
#include "pick.h"

static shore_pick pick_of(const shore_excerpt *excerpt, uint32_t axis)
{
    const shore_column *column = &excerpt->view->column;

    if (axis == 0)
        return (shore_pick){excerpt->rows, excerpt->chosen, column->rows};
    return (shore_pick){excerpt->box[axis - 1], NULL, column->layout.shape[axis - 1]};
}

static shore_status open_here(shore_task *task, const shore_excerpt *excerpt, const shore_source **source)
{
    shore_status status = excerpt_open(task->core, task->arena, excerpt, source);
    if (status != SHORE_OK)
        return status;

    shore_source *labelled = labels_renew(task, *source);
    if (!labelled)
        return SHORE_NO_MEMORY;
    status = column_read_labels(task, &task->request->name, &excerpt->view->column, &labelled->labels);
    for (uint32_t axis = 0; status == SHORE_OK && axis <= labelled->layout.ndim; axis++)
        status = pick_labels(task, axis, pick_of(excerpt, axis), &labelled->labels);
    *source = labelled;
    return status;
}

/* Every daemon that has a part in the task must see the same rows, though the column may grow meanwhile. */
static json_t *describe_request(const shore_task *task, const shore_excerpt *excerpt)
{
    static const char *const keys[] = {"slice", "level", "where", "fill"};
    const shore_request *request = task->request;
    shore_run run = request->run.rows == SHORE_ALL_ROWS ? excerpt->view->run : request->run;
    json_auto_t *options = json_pack("{s:I, s:I}", "row", (json_int_t)run.row, "rows", (json_int_t)run.rows);
    int failed = !options;

    for (size_t i = 0; i < SHORE_COUNT(keys); i++) {
        json_t *value = json_object_get(task->dictionary, keys[i]);
        failed |= value && json_object_set(options, keys[i], value);
    }
    return failed ? NULL : json_incref(options);
}

static shore_status open_spread(shore_task *task, const shore_excerpt *excerpt, const shore_source **source)
{
    json_t *request = arena_keep(task->arena, describe_request(task, excerpt));
    shore_name name = task->request->name;

    name.doid = task->object ? task->object : name.doid;
    shore_status status = request ? column_open(task, &name, request, source, NULL) : SHORE_NO_MEMORY;
    if (status != SHORE_OK)
        return status;
    if (!(*source)->spread || !shore_same_layout(&(*source)->layout, &excerpt->view->column.layout))
        return fail(SHORE_CHANGED, "the column was replaced meanwhile");

    for (uint32_t axis = 0; status == SHORE_OK && axis <= (*source)->layout.ndim; axis++) {
        shore_pick pick = pick_of(excerpt, axis);

        if (axis == 0 && json_object_get(request, "where"))
            status = (*source)->spread->choose((*source)->spread, &pick.set);
        if (status == SHORE_OK)
            status = pick_indices(task, axis, pick, source);
    }
    return status;
}

shore_status subject_open(shore_task *task, const shore_excerpt *excerpt, const shore_source **source)
{
    return (json_object_get(task->dictionary, "spread") ? open_spread : open_here)(task, excerpt, source);
}
