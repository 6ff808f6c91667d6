/* The rows and the box that a get or a copy asks of its view, at its level. */
#include "excerpt.h"

static shore_range at_level(const shore_core *core, shore_range range, uint32_t level)
{
    shore_range multiples = {0, SHORE_ROW_LIMIT >> level, UINT64_C(1) << level};
    shore_range shared;

    if (level == 0)
        return range;
    return core->intersect(&range, &multiples, 1, &shared, &(shore_range){0}) ? shared : (shore_range){.step = 1};
}

shore_excerpt excerpt_of_task(shore_task *task, const shore_row_set *chosen, shore_range *box)
{
    const shore_request *request = task->request;
    const shore_view *view = task->view;

    for (uint32_t axis = 0; axis < view->column.layout.ndim; axis++)
        box[axis] = at_level(task->core, request->box[axis], request->level);
    return (shore_excerpt){view, at_level(task->core, shore_range_of(view->run), request->level), box, chosen,
                           .bytes_read = &task->bytes_read};
}
