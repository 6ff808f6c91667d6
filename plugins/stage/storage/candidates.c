/* Writes a task's cells to the first backend that takes them. */
#include "candidates.h"

static shore_status add_only_candidate(shore_task *task)
{
    const char *named = task->request->backend || !task->view ? task->request->backend : task->view->column.backend;
    shore_backend_traits traits;

    shore_status status = task->core->describe_backend(task->core, named, &traits);
    if (status != SHORE_OK)
        return status;

    shore_candidate only = {traits.name, named ? "named" : "default"};
    shore_candidates list = {task->host->duplicate(task->arena, &only, sizeof only), 1};
    task->candidates = list.all ? task->host->duplicate(task->arena, &list, sizeof list) : NULL;
    return task->candidates ? SHORE_OK : SHORE_NO_MEMORY;
}

static shore_status try_candidate(shore_task *task, shore_candidate *candidate, const shore_writing *model,
                                  cell_writer *write, void *context)
{
    const shore_host *host = task->host;
    shore_writing *writing = task->writing;
    double start = host->now();

    *writing = *model;
    writing->backend = candidate->backend;
    writing->durable = task->request->durable || task->request->overwrite;
    json_object_del(task->reply, "volatile");

    shore_status status = candidate->drained ? SHORE_OK : shore_choose_backend(task, candidate->backend);
    writing->refused = status != SHORE_OK;
    if (status == SHORE_OK)
        status = write(context);
    candidate->seconds = host->now() - start;
    if (status == SHORE_OK || !writing->refused)
        return status;

    candidate->error = host->duplicate(task->arena, host->error(), strlen(host->error()) + 1);
    if (!candidate->error)
        return SHORE_NO_MEMORY;
    candidate->refusal = status;
    task->core->end_writing(task->core, writing, status);
    return status;
}

shore_status candidates_write(shore_task *task, const shore_writing *model, cell_writer *write, void *context)
{
    shore_status status = task->candidates ? SHORE_OK : add_only_candidate(task);
    if (status != SHORE_OK)
        return status;
    task->writing = task->host->allocate(task->arena, sizeof *task->writing);
    if (!task->writing)
        return SHORE_NO_MEMORY;

    shore_candidates *candidates = task->candidates;
    for (shore_candidate *candidate = candidates->all; candidate < candidates->all + candidates->count; candidate++) {
        status = try_candidate(task, candidate, model, write, context);
        if (status == SHORE_OK) {
            candidates->taken = candidate;
            return SHORE_OK;
        }
        if (candidate->refusal == SHORE_OK)
            return status;
    }
    return task->host->fail(candidates->all->refusal, "%s", candidates->all->error);
}
