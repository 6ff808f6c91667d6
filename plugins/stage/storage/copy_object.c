/* The copy of an object with `where` or `process`.
 *
 * One draft keeps the source as it is now. Each column is copied from there into a second, which the commit stage then
 * copies to the target. `where` chooses among the rows of the object itself, and not of its sub-objects.
 */
#include <shore/processor.h>

#include "roles.h"

#define DRAFT "copy"

struct reworking {
    shore_name frozen;
    shore_name result;
    shore_row_set *chosen;
    const shore_name *column; /* the one that is being copied */
};

static shore_status begin_draft(const shore_core *core, const shore_name *from, shore_name *draft)
{
    shore_status status = core->catalog->begin_session(core->catalog_instance, &draft->session);

    if (status != SHORE_OK)
        return status;
    return core->catalog->copy(core->catalog_instance, &(shore_transfer){*from, *draft, .whole = true},
                               &(shore_outcome){0});
}

/* If it cannot be removed, it expires. */
static void end_draft(const shore_task *task, uint64_t session)
{
    const shore_core *core = task->core;

    if (!session)
        return;
    SHORE_AUTO_FREE char *error = strdup(task->host->error());
    core->catalog->remove(core->catalog_instance, &(shore_name){DRAFT, .session = session}, (shore_receipt){0}, false,
                          &(shore_outcome){0});
    core->catalog->end_session(core->catalog_instance, session);
    task->host->fail(SHORE_OK, "%s", error ? error : "out of memory");
}

static shore_status choose(shore_task *task, void *context)
{
    struct reworking *reworking = context;
    const shore_core *core = task->core;
    shore_row_removal all = {reworking->result, &(shore_run){0, SHORE_ROW_LIMIT}, 1};

    shore_status status =
        shore_choose_rows(task, &reworking->frozen, (shore_run){0, SHORE_ALL_ROWS}, NULL, &reworking->chosen);
    return status == SHORE_OK ? core->catalog->remove_rows(core->catalog_instance, &all, &(shore_outcome){0}) : status;
}

static shore_status commit_column(shore_task *task)
{
    const shore_core *core = task->core;
    const shore_request *request = task->request;
    shore_transfer transfer = {
        request->name, request->to, task->view->run, .whole = true, .backend = request->backend, .overwrite = true};

    if (task->writing) {
        transfer.layout = &request->layout;
        transfer.written = task->writing->written;
        transfer.rows = request->copied_rows;
    }
    return core->catalog->copy(core->catalog_instance, &transfer, &(shore_outcome){0});
}

/* The column is copied by a task of its own. */
static shore_status rework_column(shore_task *task, void *context)
{
    SHORE_SCRATCH(scratch, task);
    const struct reworking *reworking = context;
    const shore_core *core = task->core;
    shore_request request = *task->request;
    shore_task own = *task;
    shore_view view;

    request.name = request.to = *reworking->column;
    request.to.session = reworking->result.session;
    own.arena = &scratch.arena;
    own.request = &request;
    own.view = &view;
    own.candidates = NULL;

    shore_status status =
        core->catalog->find(core->catalog_instance, own.arena, &request.name, (shore_run){0, SHORE_ALL_ROWS}, &view);
    if (status != SHORE_OK)
        return status;

    shore_whole_box(&view.column.layout, request.box);
    status = copy_column(&own, strcmp(request.name.doid, DRAFT) == 0 ? reworking->chosen : NULL, true);
    if (status == SHORE_OK)
        status = commit_column(&own);
    if (own.writing)
        core->end_writing(core, own.writing, status);
    if (status == SHORE_OK)
        return SHORE_OK;
    return task->host->fail(status, "the column \"%s\": %s", request.name.column, task->host->error());
}

static int compare_ids(const void *one, const void *other)
{
    int64_t first = ((const shore_named_column *)one)->column.id;
    int64_t second = ((const shore_named_column *)other)->column.id;

    return (first > second) - (first < second);
}

/* All are made again in order of creation, and so keep that. */
static shore_status rework_columns(shore_task *task, struct reworking *reworking)
{
    const shore_core *core = task->core;
    shore_named_column *columns;
    size_t count;

    shore_status status =
        core->catalog->list_columns(core->catalog_instance, task->arena, &reworking->frozen, &columns, &count);
    if (status == SHORE_OK && count > 0)
        qsort(columns, count, sizeof *columns, compare_ids);
    for (size_t i = 0; status == SHORE_OK && i < count; i++) {
        reworking->column = &columns[i].name;
        status = shore_while_pinned(task, rework_column, reworking);
    }
    return status;
}

/* The commit would refuse it too, but only after all the work. If the task is a repeat, that is for the commit to say.
 */
static shore_status require_vacancy(const shore_task *task, bool *repeated)
{
    const shore_core *core = task->core;
    const shore_request *request = task->request;
    json_auto_t *target = json_object();
    shore_outcome outcome = {0};

    if (request->overwrite ||
        core->catalog->describe(core->catalog_instance, &request->to, SHORE_OMIT_COLUMNS, target) != SHORE_OK)
        return SHORE_OK;
    if (request->receipt.id && !json_object_get(task->dictionary, "request_serial"))
        return SHORE_OK;

    shore_status status = core->catalog->recall(core->catalog_instance, request->receipt, &outcome);
    *repeated = outcome.repeated;
    if (status != SHORE_OK || *repeated)
        return status;
    return task->host->fail(SHORE_EXISTS, "the target exists; the option \"overwrite\" replaces it");
}

shore_status copy_object(shore_task *task)
{
    shore_request *request = task->request;
    struct reworking reworking = {{DRAFT}, {DRAFT}};
    bool repeated = false;

    shore_status status = require_vacancy(task, &repeated);
    if (status != SHORE_OK || repeated)
        return status;

    status = begin_draft(task->core, &request->name, &reworking.frozen);
    if (status == SHORE_OK)
        status = begin_draft(task->core, &reworking.frozen, &reworking.result);
    if (status == SHORE_OK && json_object_get(task->dictionary, "where"))
        status = shore_while_pinned(task, choose, &reworking);
    if (status == SHORE_OK)
        status = rework_columns(task, &reworking);
    shore_close_row_set(&reworking.chosen);
    end_draft(task, reworking.frozen.session);

    request->draft_session = reworking.result.session;
    request->name = reworking.result;
    request->backend = NULL;
    return status;
}

void copy_object_end(shore_task *task)
{
    end_draft(task, task->request->draft_session);
}
