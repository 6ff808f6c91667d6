/* The copy of an object with `where` or `process`.
 *
 * One draft keeps the source as it is now. Each column is copied from there into a second, which the commit stage then
 * copies to the target. `where` chooses among the rows of the object itself, and not of its sub-objects.
 *
 * Transforming steps are not for the columns that describe others. Those stay if a column that no step changes needs
 * them. Each result waits in a third draft with its own, and then brings them along.
 */
#include "copy_object.h"

#include <shore/builtin/services.h>

#include "../../common/adoption/adoption.h"
#include "../../common/draft.h"
#include "../../common/names.h"
#include "copy_column.h"
#include "describers.h"
#include "result.h"
#include "steps.h"

struct reworking {
    json_t *transforming;
    uint64_t frozen; /* the sessions of the drafts */
    uint64_t made;
    uint64_t waiting;
    shore_row_set *chosen;
    size_t result_count;
};

/* An object or a sub-object of the drafts. */
struct member {
    struct reworking *reworking;
    const char *doid;
    json_t *columns;
    json_t *describers; /* names, as keys */
    json_t *needed;     /* of those */
    json_t *results;    /* the doid in the third draft, by column */
    const char *column; /* that is being copied */
};

static shore_status choose(shore_task *task, void *context)
{
    struct reworking *reworking = context;
    const shore_core *core = task->core;
    shore_row_removal all = {{DRAFT, .session = reworking->made}, &(shore_run){0, SHORE_ROW_LIMIT}, 1};

    shore_status status = json_object_get(task->dictionary, "spread")
                              ? SHORE_OK
                              : shore_choose_rows(task, &(shore_name){DRAFT, .session = reworking->frozen},
                                                  (shore_run){0, SHORE_ALL_ROWS}, NULL, &reworking->chosen);
    return status == SHORE_OK ? core->catalog->remove_rows(core->catalog_instance, &all, &(shore_outcome){0}) : status;
}

static shore_name name_made(const struct member *member)
{
    return (shore_name){member->doid, member->column, .session = member->reworking->made};
}

static shore_name name_waiting(const struct member *member)
{
    return (shore_name){json_string_value(json_object_get(member->results, member->column)), RESULT_COLUMN,
                        .session = member->reworking->waiting};
}

static shore_status place_result(const shore_task *task, const struct member *member, json_t *labels)
{
    shore_transfer transfer = {name_waiting(member), name_made(member), .whole = true, .overwrite = true,
                               .labels = labels};

    return task->core->catalog->copy(task->core->catalog_instance, &transfer, &(shore_outcome){0});
}

static shore_status keep_result(shore_task *task, const struct member *member, const shore_source *result)
{
    struct reworking *reworking = member->reworking;

    if (json_object_set_new(member->results, member->column, json_sprintf(DRAFT "/%zu", reworking->result_count++)))
        return shore_out_of_memory(task);

    shore_name waiting = name_waiting(member);
    shore_status status =
        waiting.session ? SHORE_OK : task->core->catalog->begin_session(task->core->catalog_instance, &waiting.session);
    reworking->waiting = waiting.session;
    if (status == SHORE_OK)
        status = result_keep(task, result, &waiting);
    return status == SHORE_OK ? place_result(task, member, NULL) : status;
}

static shore_status copy_member(shore_task *task, const struct member *member)
{
    bool describes = json_object_get(member->describers, member->column);
    const shore_source *result = NULL;
    AUTO_STEPS steps = {0};

    shore_status status = steps_of_copy(task, true, &steps);
    if (describes)
        json_array_clear(steps.transforming);
    if (status == SHORE_OK)
        status =
            copy_column(task, strcmp(member->doid, DRAFT) == 0 ? member->reworking->chosen : NULL, &steps, &result);
    if (status != SHORE_OK)
        return status;
    if (result)
        return keep_result(task, member, result);
    if (!describes && describers_add(member->columns, member->column, member->needed) != 0)
        return shore_out_of_memory(task);
    return copy_column_commit(task, &task->request->to, NULL);
}

/* The column is copied by a task of its own. The rows of a partitioned object are found by its public name. */
static shore_status rework_column(shore_task *task, void *context)
{
    SHORE_SCRATCH(scratch, task);
    const struct member *member = context;
    const shore_core *core = task->core;
    json_auto_t *dictionary = shore_json_copy(task->dictionary);
    shore_name frozen = {member->doid, member->column, .session = member->reworking->frozen};
    shore_request request = *task->request;
    shore_task own = *task;
    shore_view view;

    if (!dictionary)
        return shore_out_of_memory(task);
    if (strcmp(member->doid, DRAFT) != 0)
        json_object_del(dictionary, "spread");
    request.name = json_object_get(dictionary, "spread") ? request.name : frozen;
    request.name.column = member->column;
    request.to = name_made(member);
    own.arena = &scratch.arena;
    own.dictionary = dictionary;
    own.request = &request;
    own.view = &view;
    own.candidates = NULL;

    shore_status status =
        core->catalog->find(core->catalog_instance, own.arena, &frozen, (shore_run){0, SHORE_ALL_ROWS}, &view);
    if (status != SHORE_OK)
        return status;

    shore_whole_box(&view.column.layout, request.box);
    status = copy_member(&own, member);
    if (own.writing)
        core->end_writing(core, own.writing, status);
    if (status == SHORE_OK)
        return SHORE_OK;
    return task->host->fail(status, "the column \"%s\": %s", member->column, task->host->error());
}

static shore_status rework_describer(shore_task *task, struct member *member)
{
    shore_name made = name_made(member);

    return json_object_get(member->needed, member->column) ? shore_while_pinned(task, rework_column, member)
                                                           : name_remove(task, &made);
}

/* A result that is right as it is keeps its place among the columns. */
static shore_status adopt_result(shore_task *task, const struct member *member)
{
    SHORE_SCRATCH(scratch, task);
    shore_task own = *task;
    shore_name waiting = name_waiting(member);
    shore_name made = name_made(member);
    json_auto_t *placed = json_object();
    json_t *labels = NULL;

    own.arena = &scratch.arena;
    shore_status status = adoption_plan(&own, &waiting, &made, &labels);
    if (status == SHORE_OK)
        status = task->core->catalog->describe(task->core->catalog_instance, &made, SHORE_OMIT_STORAGE, placed);
    if (status != SHORE_OK)
        return status;

    json_t *dimensions = json_object_get(labels, "dimensions");
    bool right = json_object_size(json_object_get(labels, "beside")) == 0 &&
                 json_equal(json_object_get(labels, "attributes"), json_object_get(placed, "attributes")) &&
                 (!dimensions || json_equal(dimensions, json_object_get(placed, "dimensions")));
    return right ? SHORE_OK : place_result(task, member, labels);
}

/* All are made again in order of creation, and so keep that unless some describe others. */
static shore_status rework_columns(shore_task *task, struct member *member)
{
    json_t *transforming = member->reworking->transforming;
    shore_status status = SHORE_OK;
    json_t *value;

    if (json_array_size(transforming) > 0 && describers_add_all(member->columns, transforming, member->describers) != 0)
        return shore_out_of_memory(task);
    json_object_foreach(member->columns, member->column, value) {
        if (status == SHORE_OK && !json_object_get(member->describers, member->column))
            status = shore_while_pinned(task, rework_column, member);
    }
    json_object_foreach(member->describers, member->column, value) {
        if (status == SHORE_OK)
            status = rework_describer(task, member);
    }
    json_object_foreach(member->results, member->column, value) {
        if (status == SHORE_OK)
            status = adopt_result(task, member);
    }
    return status;
}

static shore_status rework_object(shore_task *task, struct reworking *reworking, const char *doid)
{
    json_auto_t *object = json_object();
    json_auto_t *describers = json_object();
    json_auto_t *needed = json_object();
    json_auto_t *results = json_object();
    size_t index;
    json_t *name;

    if (!object || !describers || !needed || !results)
        return shore_out_of_memory(task);
    shore_status status = task->core->catalog->describe(
        task->core->catalog_instance, &(shore_name){doid, .session = reworking->made}, SHORE_OMIT_STORAGE, object);
    if (status == SHORE_OK)
        status = rework_columns(
            task, &(struct member){reworking, doid, json_object_get(object, "columns"), describers, needed, results});

    json_array_foreach(json_object_get(object, "objects"), index, name) {
        json_auto_t *child = json_sprintf("%s/%s", doid, json_string_value(name));

        if (status == SHORE_OK)
            status = child ? rework_object(task, reworking, json_string_value(child)) : shore_out_of_memory(task);
    }
    return status;
}

/* The copy of a partitioned object is an ordinary one. */
static shore_status remove_partitioning(const shore_task *task, uint64_t session)
{
    json_auto_t *keys = json_pack("[s]", SHORE_PARTITION);
    shore_put_record put = {{DRAFT, .session = session}, .remove_attributes = keys};

    shore_status status = keys ? task->core->catalog->put(task->core->catalog_instance, &put, &(shore_outcome){0})
                               : shore_out_of_memory(task);
    if (status == SHORE_OK)
        status = name_remove(task, &(shore_name){DRAFT, SHORE_PLACES, .session = session});
    return status == SHORE_NOT_FOUND ? SHORE_OK : status;
}

/* Steps that name their columns may be a list for many kinds of object. */
static bool is_meant_for_any(json_t *steps)
{
    bool found = false;

    for (size_t i = 0; i < json_array_size(steps); i++)
        found |= !json_object_get(json_array_get(steps, i), "columns");
    return found;
}

shore_status copy_object(shore_task *task, json_t *transforming)
{
    shore_request *request = task->request;
    struct reworking reworking = {transforming};

    shore_status status = draft_require_vacancy(task);
    if (status != SHORE_OK || task->concluded)
        return status;

    status = draft_begin(task, &request->name, &reworking.frozen);
    if (status == SHORE_OK)
        status = draft_begin(task, &(shore_name){DRAFT, .session = reworking.frozen}, &reworking.made);
    if (status == SHORE_OK && json_object_get(task->dictionary, "spread"))
        status = remove_partitioning(task, reworking.made);
    if (status == SHORE_OK && json_object_get(task->dictionary, "where"))
        status = shore_while_pinned(task, choose, &reworking);
    if (status == SHORE_OK)
        status = rework_object(task, &reworking, DRAFT);
    if (status == SHORE_OK && reworking.result_count == 0 && is_meant_for_any(transforming))
        status =
            task->host->fail(SHORE_MISMATCH, "the transforming steps suit no column; the copy of one column says why");
    shore_close_row_set(&reworking.chosen);
    draft_end(task, reworking.frozen);
    draft_end(task, reworking.waiting);

    request->draft_session = reworking.made;
    return status == SHORE_OK ? draft_hand_on(task, &(shore_name){DRAFT, .session = reworking.made}) : status;
}
