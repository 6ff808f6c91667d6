/* The catalogue stage: looks up what a task is about. It changes nothing; the commit stage does that. */
#include <inttypes.h>
#include <sys/param.h>

#include <shore/builtin/services.h>

/* Completes the request's box, now that the shape of the cell is known. */
static shore_status fit_box(shore_task *task, const shore_layout *layout)
{
    shore_request *request = task->request;

    if (request->slice_axes > layout->ndim)
        return task->host->fail(SHORE_INVALID, "the slice has %u axes, but the cells are %s", request->slice_axes,
                                shore_name_layout(layout).text);

    for (uint32_t axis = 0; axis < layout->ndim; axis++) {
        shore_range *range = &request->box[axis];
        uint64_t length = layout->shape[axis];

        if (range->step == 0)
            *range = (shore_range){0, length, 1};
        uint64_t end = range->count ? range->start + (range->count - 1) * range->step + 1 : range->start;
        if (end > length)
            return task->host->fail(SHORE_INVALID, "the slice reaches to %" PRIu64 " on axis %u, but the cells are %s",
                                    end, axis, shore_name_layout(layout).text);
    }
    return SHORE_OK;
}

static shore_status find(shore_task *task, json_t *expect, shore_run run)
{
    const shore_core *core = task->core;

    shore_view *view = task->host->allocate(task->arena, sizeof *view);
    if (!view)
        return SHORE_NO_MEMORY;
    shore_status status = core->catalog->find_together(core->catalog_instance, task->arena, &task->request->name,
                                                       expect, &task->request->name.column, 1, run, view);
    if (status == SHORE_OK)
        task->view = view;
    return status;
}

/* A get of row numbers reads none of the column's extents. */
static shore_status find_rows(shore_task *task)
{
    json_t *expect = json_object_get(task->dictionary, "expect");
    shore_run run = task->request->run;

    if (!shore_flag(task, "row_numbers"))
        return find(task, expect, run);

    shore_status status = find(task, expect, (shore_run){run.row, 0});
    if (status == SHORE_OK)
        task->view->run.rows = run.rows == SHORE_ALL_ROWS ? MAX(task->view->column.rows, run.row) - run.row : run.rows;
    return status;
}

static shore_status find_source(void *instance, shore_task *task)
{
    const shore_core *core = task->core;

    (void)instance;
    shore_status status = core->catalog->pin(core->catalog_instance, &task->pin);
    task->pinned = status == SHORE_OK;
    if (status == SHORE_OK)
        status = find_rows(task);
    if (status == SHORE_OK && task->patient && task->request->run.rows == SHORE_ALL_ROWS && task->view->run.rows == 0)
        return task->host->fail(SHORE_UNWRITTEN, "there are no rows yet");
    return status == SHORE_OK ? fit_box(task, &task->view->column.layout) : status;
}

/* Only a copy that may have to write cells needs to see them. */
static shore_status find_copied(void *instance, shore_task *task)
{
    const shore_request *request = task->request;

    return request->name.column && (request->sliced || request->reworked || request->backend)
               ? find_source(instance, task)
               : SHORE_OK;
}

/* Refuses cells that do not fit before they are written. The commit checks again, for a column made meanwhile. */
static shore_status fit_cells(shore_task *task)
{
    shore_request *request = task->request;

    shore_status status = find(task, NULL, (shore_run){0});
    if (status == SHORE_NOT_FOUND && !request->has_layout)
        return task->host->fail(status, "%s; to create it with a slice, give the whole cell's shape in \"cell_shape\"",
                                task->host->error());
    if (status == SHORE_OK && !request->has_layout) {
        request->layout = task->view->column.layout;
        request->layout.datatype = request->given.datatype;
    }
    if (status == SHORE_OK)
        status = shore_match_layout(task->host, &request->layout, &task->view->column.layout);
    if (status == SHORE_OK || status == SHORE_NOT_FOUND)
        status = fit_box(task, &request->layout);
    if (status != SHORE_OK)
        return status;

    shore_layout wanted = shore_layout_of_box(&request->layout, request->box);
    if (!shore_same_layout(&request->given, &wanted))
        return task->host->fail(SHORE_MISMATCH, "cells are %s but the %s holds %s",
                                shore_name_layout(&request->given).text, request->sliced ? "slice" : "column",
                                shore_name_layout(&wanted).text);
    return SHORE_OK;
}

/* `expect` is left to the commit, which knows a repeat from a new put. But it comes before a misfit that it explains.
 */
static shore_status find_target(void *instance, shore_task *task)
{
    json_t *expect = json_object_get(task->dictionary, "expect");

    (void)instance;
    if (!task->cells && !json_object_get(task->dictionary, "on_put") && !json_object_get(task->dictionary, "on_get"))
        return SHORE_OK;

    shore_status status = task->cells ? fit_cells(task) : find(task, NULL, (shore_run){0});
    if (status == SHORE_OK || !expect)
        return status;

    SHORE_AUTO_FREE char *misfit = strdup(task->host->error());
    if (find(task, expect, (shore_run){0}) == SHORE_CHANGED)
        return SHORE_CHANGED;
    return misfit ? task->host->fail(status, "%s", misfit) : shore_out_of_memory(task);
}

/* `key` leads from an entry of the list to its doid, unless the entry is the doid. */
static void hide_forbidden(const shore_task *task, json_t *list, const char *key)
{
    size_t kept = 0;

    for (size_t i = 0; i < json_array_size(list); i++) {
        json_t *entry = json_array_get(list, i);
        if (task->may_see(task, json_string_value(key ? json_object_get(entry, key) : entry)))
            json_array_set(list, kept++, entry);
    }
    while (json_array_size(list) > kept)
        json_array_remove(list, json_array_size(list) - 1);
}

static shore_status await_rows(const shore_task *task, shore_run run)
{
    uint64_t rows = (uint64_t)json_integer_value(json_object_get(task->reply, "rows"));

    if (!task->patient || run.row == SHORE_APPEND || run.rows == SHORE_ALL_ROWS || rows >= run.row + run.rows)
        return SHORE_OK;
    return task->host->fail(SHORE_UNWRITTEN, "there are too few rows yet");
}

static shore_status query(void *instance, shore_task *task)
{
    const shore_core *core = task->core;
    const shore_name *name = &task->request->name;

    (void)instance;
    shore_status status =
        shore_flag(task, "written")
            ? core->catalog->describe_written(core->catalog_instance, name, task->request->run, task->reply)
            : core->catalog->describe(core->catalog_instance, name, task->request->omitted, task->reply);
    if (status != SHORE_OK)
        return status;
    if (name->column)
        return await_rows(task, task->request->run);

    if (!name->doid && task->may_see) {
        hide_forbidden(task, json_object_get(task->reply, "objects"), NULL);
        hide_forbidden(task, json_object_get(task->reply, "snapshots"), "doid");
    }
    return shore_answer(task, "location", task->host->text_to_json(task->host->location));
}

static void finish(void *instance, shore_task *task, shore_status status)
{
    (void)instance;
    (void)status;
    if (task->pinned)
        task->core->catalog->unpin(task->core->catalog_instance, task->pin);
    task->pinned = false;
}

static const shore_role roles[] = {
    {"put", "request", "view", find_target},
    {"get", "request", "view", find_source},
    {"copy", "request", "view", find_copied},
    {"query", "request", "result", query},
    {NULL},
};

SHORE_EXPORT const shore_stage shore_plugin_descriptor = {
    .plugin = {SHORE_PLUGIN(stage, "catalog")},
    .roles = roles,
    .finish = finish,
};
