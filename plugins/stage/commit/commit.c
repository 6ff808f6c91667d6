/* The commit stage: makes a task's change in one catalogue transaction. */
#include <sys/param.h>
#include <xxhash.h>

#include <shore/builtin/turn.h>

#include "../../common/adoption/adoption.h"
#include "provenance.h"

enum {
    MOST_PLANS = 8
};

/* There may be millions, so a digest stands for them. */
static json_t *digest_ranges(const shore_request *request)
{
    return json_integer((json_int_t)XXH3_64bits(request->ranges, request->range_count * sizeof *request->ranges));
}

/* A caller's own id stands for one change, so it is joined with what the task names. An id with a serial stands for a
 * connection, whatever that changes. */
static shore_status scope_receipt(shore_task *task, shore_receipt *receipt)
{
    static const char *const keys[] = {"request_id", "operation", "doid",  "column",  "row",       "rows",
                                       "slice",      "as_of",     "draft", "to_doid", "to_column", "to_row",
                                       "name",       "to_draft",  "where", "level"};

    *receipt = task->request->receipt;
    if (!receipt->id || json_object_get(task->dictionary, "request_serial"))
        return SHORE_OK;

    json_auto_t *scope = json_array();
    int failed = 0;
    for (size_t i = 0; i < SHORE_COUNT(keys); i++) {
        json_t *value = json_object_get(task->dictionary, keys[i]);
        failed |= json_array_append(scope, value && !json_is_false(value) ? value : json_null());
    }
    if (json_object_get(task->dictionary, "ranges"))
        failed |= json_array_append_new(scope, digest_ranges(task->request));

    SHORE_AUTO_FREE char *text = failed ? NULL : shore_json_text(scope, JSON_COMPACT);
    receipt->id = text ? task->host->duplicate(task->arena, text, strlen(text) + 1) : NULL;
    return receipt->id ? SHORE_OK : shore_out_of_memory(task);
}

/* Hands the extents over, so that a later stage's failure cannot remove what is committed. */
static shore_status conclude(shore_task *task, shore_status status, const shore_outcome *outcome)
{
    if (status != SHORE_OK)
        return status;

    if (task->writing && !outcome->repeated)
        task->core->end_writing(task->core, task->writing, SHORE_OK);
    task->changed = true;
    task->urgency = outcome->urgency;
    json_integer_set(json_object_get(task->reply, "row"), (json_int_t)outcome->row);
    return outcome->repeated ? shore_answer(task, "repeated", json_true()) : SHORE_OK;
}

static uint64_t rows_spanned(const shore_task *task)
{
    uint64_t end = task->runs ? 0 : task->request->run.rows;

    for (size_t i = 0; task->runs && i < task->run_count; i++)
        end = MAX(end, task->runs[i].row + task->runs[i].rows);
    return end;
}

static shore_landing landing_of(const shore_task *task)
{
    const shore_candidate *taken = task->candidates ? task->candidates->taken : NULL;

    if (!taken || !task->cells || task->cells->size == 0)
        return (shore_landing){0};
    return (shore_landing){taken->backend, taken->reason, task->cells->size};
}

static shore_status put(void *instance, shore_task *task)
{
    const shore_core *core = task->core;
    const shore_request *request = task->request;
    json_auto_t *provenance = NULL;
    shore_outcome outcome = {0};
    shore_put_record record = {
        .name = request->name,
        .layout = task->cells ? &request->layout : NULL,
        .row = request->run.row,
        .rows = rows_spanned(task) + request->extension,
        .written = task->writing ? task->writing->written : (shore_written){0},
        .backend = request->backend,
        .attributes = json_object_get(task->dictionary, "attributes"),
        .attribute_types = json_object_get(task->dictionary, "attribute_types"),
        .remove_attributes = json_object_get(task->dictionary, "remove_attributes"),
        .dimensions = json_object_get(task->dictionary, "dimensions"),
        .durable = request->durable,
        .expect = json_object_get(task->dictionary, "expect"),
        .only_gaps = shore_flag(task, "only_gaps"),
        .landing = landing_of(task),
        .on_put = json_object_get(task->dictionary, "on_put"),
        .on_get = json_object_get(task->dictionary, "on_get"),
    };

    (void)instance;
    shore_status status = provenance_of(task, &provenance);
    record.provenance = provenance;
    if (status == SHORE_OK)
        status = shore_tally(task, "row", 0);
    if (status == SHORE_OK && request->extension > 0 && request->sliced)
        status = shore_answer(task, "cell_shape", shore_shape_to_json(request->layout.shape, request->layout.ndim));
    if (status == SHORE_OK)
        status = scope_receipt(task, &record.receipt);
    if (status == SHORE_OK)
        status = shore_await_turn(task->turn);
    if (status == SHORE_OK)
        status = core->catalog->put(core->catalog_instance, &record, &outcome);
    status = conclude(task, status, &outcome);

    /* In these cases it is the cells of earlier puts that make up the rows. */
    if (status == SHORE_OK && request->durable && (outcome.repeated || record.only_gaps))
        status = core->settle(core, 0);
    return status;
}

typedef shore_status transfer_callback(void *instance, const shore_transfer *transfer, shore_outcome *outcome);

static shore_status transfer(shore_task *task, transfer_callback *callback)
{
    const shore_core *core = task->core;
    const shore_request *request = task->request;
    const shore_writing *writing = request->draft_session ? NULL : task->writing; /* a draft has taken its extents */
    json_auto_t *provenance = NULL;
    shore_outcome outcome = {0};
    shore_transfer record = {
        .from = request->name,
        .to = request->to,
        .run = writing ? task->view->run : request->run,
        .to_row = request->to_row,
        .whole = request->whole,
        .backend = request->relocated ? NULL : request->backend,
        .examined = request->examined,
        .overwrite = request->overwrite,
        .durable = request->durable,
        .layout = writing ? &request->layout : NULL,
        .written = writing ? writing->written : (shore_written){0},
        .expect = json_object_get(task->dictionary, "expect"),
        .to_revision = shore_text(task, "to_revision"),
        .rows = request->copied_rows,
        .on_put = json_object_get(task->dictionary, "on_put"),
        .on_get = json_object_get(task->dictionary, "on_get"),
        .labels = request->labels,
    };

    /* What replaces an object must be as durable as that may have been. */
    shore_status status = request->durable || request->overwrite ? core->settle(core, 0) : SHORE_OK;
    if (status == SHORE_OK)
        status = provenance_of(task, &provenance);
    record.provenance = provenance;
    if (status == SHORE_OK)
        status = shore_tally(task, "row", 0);
    if (status == SHORE_OK)
        status = scope_receipt(task, &record.receipt);
    if (status == SHORE_OK)
        status = callback(core->catalog_instance, &record, &outcome);
    if (request->relocated || request->draft_session)
        outcome.urgency = MAX(outcome.urgency, SHORE_MAINTAIN_SOON);
    return conclude(task, status, &outcome);
}

/* Another copy may bring the same coordinates between the plan and the commit. */
static shore_status copy_with_coordinates(shore_task *task)
{
    shore_request *request = task->request;
    shore_status status = SHORE_CHANGED;

    if (!request->name.column || !request->whole)
        return task->host->fail(SHORE_INVALID, "the option \"with_coordinates\" is for a whole column");
    for (int plans = 0; status == SHORE_CHANGED && plans < MOST_PLANS; plans++) {
        status = adoption_plan(task, &request->name, &request->to, &request->labels);
        if (status == SHORE_OK)
            status = transfer(task, task->core->catalog->copy);
    }
    return status;
}

static shore_status copy(void *instance, shore_task *task)
{
    const shore_name *to = &task->request->to;

    (void)instance;
    /* Such a copy needs no right to write, since its target is the sender's own. */
    if (json_object_get(task->dictionary, "for_carriage") &&
        (!to->snapshot || !to->session || to->session != task->session))
        return task->host->fail(SHORE_DENIED, "with the option \"for_carriage\" the target must be a private snapshot");
    if (shore_flag(task, "with_coordinates"))
        return copy_with_coordinates(task);
    return transfer(task, task->core->catalog->copy);
}

static shore_status move(void *instance, shore_task *task)
{
    (void)instance;
    return transfer(task, task->core->catalog->move);
}

static shore_status remove_named(void *instance, shore_task *task)
{
    const shore_core *core = task->core;
    shore_outcome outcome = {.urgency = SHORE_MAINTAIN_SOON};
    shore_receipt receipt;

    (void)instance;
    shore_status status = scope_receipt(task, &receipt);
    if (status == SHORE_OK)
        status = core->catalog->remove(core->catalog_instance, &task->request->name,
                                       json_object_get(task->dictionary, "expect"), shore_text(task, "if_revision"),
                                       receipt, task->request->durable, &outcome);
    return conclude(task, status, &outcome);
}

static shore_status remove_rows(void *instance, shore_task *task)
{
    const shore_core *core = task->core;
    const shore_request *request = task->request;
    shore_outcome outcome = {.urgency = SHORE_MAINTAIN_SOON};
    shore_row_removal removal = {
        .name = request->name,
        .ranges = request->ranges,
        .count = request->range_count,
        .expect = json_object_get(task->dictionary, "expect"),
        .attributes = json_object_get(task->dictionary, "attributes"),
        .attribute_types = json_object_get(task->dictionary, "attribute_types"),
        .durable = request->durable,
    };

    (void)instance;
    shore_status status = scope_receipt(task, &removal.receipt);
    if (status == SHORE_OK)
        status = core->catalog->remove_rows(core->catalog_instance, &removal, &outcome);
    return conclude(task, status, &outcome);
}

/* Serves flush, whose batches the client has sent ahead as puts. */
static shore_status make_durable(void *instance, shore_task *task)
{
    (void)instance;
    return task->request->durable ? task->core->settle(task->core, 0) : SHORE_OK;
}

static shore_status snapshot(void *instance, shore_task *task)
{
    const shore_core *core = task->core;
    shore_outcome outcome = {0};
    shore_receipt receipt;

    shore_status status = scope_receipt(task, &receipt);
    if (status == SHORE_OK)
        status = core->catalog->snapshot(core->catalog_instance, &task->request->name, receipt, &outcome);
    if (status == SHORE_OK)
        status = make_durable(instance, task);
    return conclude(task, status, &outcome);
}

static const shore_role roles[] = {
    {"put", "extents", "result", put},
    {"copy", "extents", "result", copy},
    {"move", "request", "result", move},
    {"delete", "request", "result", remove_named},
    {"remove_rows", "request", "result", remove_rows},
    {"flush", "request", "result", make_durable},
    {"snapshot", "request", "result", snapshot},
    {"drop_snapshot", "request", "result", remove_named},
    {NULL},
};

static const shore_option options[] = {{"with_coordinates", "copy"}, {NULL}};

SHORE_EXPORT const shore_stage shore_plugin_descriptor = {
    .plugin = {SHORE_PLUGIN(stage, "commit")},
    .roles = roles,
    .options = options,
};
