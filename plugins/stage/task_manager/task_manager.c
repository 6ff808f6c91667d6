/* The task manager: joins a client's request to the transfer of its cells. In an embedded store they are at hand. */
#include <shore/builtin/services.h>

static shore_status join(shore_task *task, uint64_t size)
{
    return task->client->join(task->client, size, &task->stream);
}

static shore_status join_put(void *instance, shore_task *task)
{
    const shore_cells *cells = task->cells;

    (void)instance;
    if (!task->client || !cells)
        return SHORE_OK;
    return join(task, shore_offsets_size(cells, task->request->run.rows) + cells->size);
}

/* The length of strings is not known until they are read, so their extents stand in for it. */
static shore_status join_get(void *instance, shore_task *task)
{
    const shore_view *view = task->view;

    (void)instance;
    if (!task->client)
        return SHORE_OK;

    size_t element_size = shore_datatype_size(view->column.layout.datatype);
    double size = (double)view->run.rows * (double)shore_box_elements(task->request->box, view->column.layout.ndim) *
                  (double)(element_size ? element_size : sizeof(uint64_t));
    for (size_t i = 0; !element_size && i < view->count; i++)
        size += (double)view->placements[i].extent->raw_size;
    return join(task, size < (double)SHORE_ROW_LIMIT ? (uint64_t)size : SHORE_ROW_LIMIT);
}

static const shore_role roles[] = {
    {"put", "view", "transfer", join_put},
    {"get", "view", "transfer", join_get},
    {NULL},
};

SHORE_EXPORT const shore_stage shore_plugin_descriptor = {
    .plugin = {SHORE_PLUGIN(stage, "task_manager")},
    .roles = roles,
};
