/* The relocator stage: takes the cells of a move, or of an object's copy, to the backend that the task names.
 *
 * It has them compacted into that backend. So each part is read back and on the disk before it takes the place of its
 * source, which changes no content, and readers and writers go on meanwhile.
 */
#include "../../common/draft.h"
#include "../../common/names.h"
#include "../../common/round/round.h"

/* In seconds. So long at a time it keeps other maintenance out, and so much is undone by a crash. */
#define STRETCH 1.0

/* The first pass may miss puts that were under way, and rows that were renumbered. A writer that goes on naming another
 * backend cannot be caught up with. */
enum {
    MOST_PASSES = 3
};

static shore_status is_elsewhere(shore_task *task, const shore_name *column, bool *elsewhere)
{
    const shore_core *core = task->core;
    json_auto_t *description = json_object();

    shore_status status = core->catalog->describe(core->catalog_instance, column, SHORE_OMIT_NOTHING, description);
    json_t *backends = json_object_get(description, "backends");
    *elsewhere = json_object_size(backends) > (json_object_get(backends, task->request->backend) != NULL);
    return status == SHORE_NOT_FOUND ? SHORE_OK : status;
}

/* Beginning a visit is what lets the catalogue tell if the rows are renumbered during it. */
static shore_status go_on(struct round *round, shore_visit *visit)
{
    SHORE_SCRATCH(scratch, round->task);
    shore_visit begun = {.column.id = visit->column.id - 1};

    shore_status status = round->catalog->next_visit(round->instance, &scratch.arena, true, &begun);
    if (status == SHORE_OK)
        status = compact_column(round, visit);
    if (status == SHORE_OK)
        status = round->catalog->assign_backend(round->instance, visit->column.id, round->destination);
    return status == SHORE_OK ? collect(round) : status;
}

static shore_status make_pass(shore_task *task, const shore_column *column)
{
    shore_visit visit = {*column};
    shore_status status = SHORE_OK;

    while (status == SHORE_OK && visit.row != SHORE_ALL_ROWS) {
        struct round round = round_new(task, false, STRETCH);
        round.destination = task->request->backend;

        status = round_lock(&round, true);
        if (status != SHORE_OK)
            return status;
        status = go_on(&round, &visit);
        round_unlock(&round);
    }
    return status;
}

static shore_status relocate_column(shore_task *task, const shore_named_column *column)
{
    const shore_core *core = task->core;
    shore_status status = SHORE_OK;
    bool elsewhere = true;

    for (int pass = 0; status == SHORE_OK && elsewhere && pass < MOST_PASSES; pass++) {
        status = is_elsewhere(task, &column->name, &elsewhere);
        if (status == SHORE_OK && elsewhere)
            status = make_pass(task, &column->column);
    }
    if (status == SHORE_OK)
        return core->catalog->assign_backend(core->catalog_instance, column->column.id, task->request->backend);
    return task->host->fail(status, "the column \"%s\": %s", column->name.column, task->host->error());
}

static shore_status relocate(shore_task *task, const shore_named_column *columns, size_t count)
{
    shore_status status = SHORE_OK;

    for (size_t i = 0; status == SHORE_OK && i < count; i++)
        status = relocate_column(task, &columns[i]);
    return status;
}

static bool is_in_place(const shore_request *request)
{
    const shore_name *from = &request->name;

    return !from->session && !from->snapshot && strcmp(from->doid, request->to.doid) == 0 &&
           (!from->column || strcmp(from->column, request->to.column) == 0);
}

/* Gives no columns if the source is missing, or the target is not. That is left to the commit, which knows a repeat
 * from a mistake. */
static shore_status list_columns(shore_task *task, shore_named_column **columns, size_t *count)
{
    shore_request *request = task->request;
    const shore_core *core = task->core;
    bool taken = false;

    *count = 0;
    if (!request->backend)
        return SHORE_OK;
    request->examined = true;

    shore_status status =
        request->overwrite || is_in_place(request) ? SHORE_OK : name_exists(task, &request->to, &taken);
    if (status == SHORE_OK && !taken)
        status = core->catalog->list_columns(core->catalog_instance, task->arena, &request->name, columns, count);
    return status == SHORE_NOT_FOUND ? SHORE_OK : status;
}

/* Columns that are there already count as relocated too, or a put that is under way could make the commit fail. */
static shore_status move(void *instance, shore_task *task)
{
    shore_named_column *columns = NULL;
    size_t count;

    (void)instance;
    shore_status status = list_columns(task, &columns, &count);
    if (status != SHORE_OK || count == 0)
        return status;

    task->request->relocated = true;
    status = shore_choose_backend(task, task->request->backend);
    return status == SHORE_OK ? relocate(task, columns, count) : status;
}

/* The draft becomes the task's source. */
static shore_status relocate_in_draft(shore_task *task)
{
    shore_request *request = task->request;
    const shore_core *core = task->core;
    shore_name draft = {DRAFT};
    shore_named_column *columns;
    size_t count;

    shore_status status = draft_begin(task, &request->name, &draft.session);
    request->name = draft;
    request->relocated = true;
    if (status == SHORE_OK)
        status = core->catalog->list_columns(core->catalog_instance, task->arena, &draft, &columns, &count);
    return status == SHORE_OK ? relocate(task, columns, count) : status;
}

/* The storage stage does the copy of a column, and any with steps. That of an object is made in a draft. */
static shore_status copy(void *instance, shore_task *task)
{
    const shore_request *request = task->request;
    shore_named_column *columns = NULL;
    size_t count = 0;
    bool elsewhere = false;

    (void)instance;
    shore_status status = request->name.column || request->reworked ? SHORE_OK : list_columns(task, &columns, &count);
    for (size_t i = 0; status == SHORE_OK && !elsewhere && i < count; i++)
        status = is_elsewhere(task, &columns[i].name, &elsewhere);
    if (status != SHORE_OK || !elsewhere)
        return status;

    status = shore_choose_backend(task, request->backend);
    return status == SHORE_OK ? relocate_in_draft(task) : status;
}

static void finish(void *instance, shore_task *task, shore_status status)
{
    (void)instance;
    (void)status;
    if (task->request->relocated && strcmp(shore_text(task, "operation"), "copy") == 0)
        draft_end(task, task->request->name.session);
}

static const shore_role roles[] = {
    {"move", "request", NULL, move},
    {"copy", "request", NULL, copy},
    {NULL},
};

SHORE_EXPORT const shore_stage shore_plugin_descriptor = {
    .plugin = {SHORE_PLUGIN(stage, "relocator")},
    .roles = roles,
    .finish = finish,
};
