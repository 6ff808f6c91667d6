/* The corrector stage: refuses a task that makes no sense, and gives later stages its request in typed form. */
#include "annotations.h"
#include "arguments.h"
#include "processing.h"
#include "ranges.h"

static shore_status read_draft(shore_task *task, const char *key, uint64_t *session)
{
    bool draft = false;

    shore_status status = read_flag(task, key, &draft);
    if (status == SHORE_OK && draft && !task->session)
        return task->host->fail(SHORE_INVALID, "the option \"%s\" needs a session", key);
    *session = draft ? task->session : 0;
    return status;
}

static shore_status check_expect(shore_task *task)
{
    json_t *expect = json_object_get(task->dictionary, "expect");

    if (!expect || json_is_object(expect))
        return SHORE_OK;
    return task->host->fail(SHORE_INVALID, "the option \"expect\" must be a JSON object of attributes");
}

/* What every operation may have. */
static shore_status read_request(shore_task *task)
{
    shore_request *request = task->request = task->host->allocate(task->arena, sizeof *request);
    if (!request)
        return SHORE_NO_MEMORY;
    request->run = (shore_run){SHORE_APPEND, SHORE_ALL_ROWS};

    shore_status status = read_doid(task, "doid", &request->name.doid);
    if (status == SHORE_OK)
        status = read_name(task, "column", &request->name.column);
    if (status == SHORE_OK)
        status = read_name(task, "as_of", &request->name.snapshot);
    if (status == SHORE_OK)
        status = read_draft(task, "draft", &request->name.session);
    if (status == SHORE_OK)
        status = check_flag(task, "local");
    if (status == SHORE_OK)
        status = read_receipt(task, &request->receipt);
    if (status == SHORE_OK)
        status = read_ack(task, &request->durable);
    if (status == SHORE_OK)
        status = read_backend(task, request);
    if (status == SHORE_OK)
        status = read_slice(task, request);
    if (status == SHORE_OK)
        status = check_expect(task);
    if (status == SHORE_OK)
        status = check_provenance(task);
    if (status == SHORE_OK)
        status = read_processing(task, request);
    if (status == SHORE_OK && request->name.column && !request->name.doid)
        return task->host->fail(SHORE_INVALID, "a column is named, but no doid");
    return status;
}

static shore_status correct_any(void *instance, shore_task *task)
{
    (void)instance;
    return read_request(task);
}

static shore_status correct_object(void *instance, shore_task *task)
{
    shore_status status = correct_any(instance, task);

    if (status == SHORE_OK && !task->request->name.doid)
        return task->host->fail(SHORE_INVALID, "a doid is needed");
    return status;
}

static shore_status correct_delete(void *instance, shore_task *task)
{
    shore_status status = correct_object(instance, task);

    return status == SHORE_OK ? read_name(task, "if_revision", &(const char *){NULL}) : status;
}

static shore_status correct_query(void *instance, shore_task *task)
{
    bool looks_at_cells = json_object_get(task->dictionary, "where") || shore_flag(task, "statistics");
    bool written = false;

    shore_status status = correct_any(instance, task);
    if (status == SHORE_OK)
        status = read_flag(task, "written", &written);
    if (status == SHORE_OK)
        status = read_omission(task, &task->request->omitted);
    if (status == SHORE_OK && (task->patient || written || looks_at_cells))
        status = read_run(task, &task->request->run);
    if (status == SHORE_OK && written && (!task->request->name.column || task->request->run.row == SHORE_APPEND))
        return task->host->fail(SHORE_INVALID, "the option \"written\" needs a column, and a numbered row");
    return status;
}

static shore_status correct_get(void *instance, shore_task *task)
{
    shore_status status = correct_object(instance, task);
    if (status != SHORE_OK)
        return status;

    if (!task->request->name.column || !task->cells)
        return task->host->fail(SHORE_INVALID, "a column, and cells to read it into, are needed");
    status = read_run(task, &task->request->run);
    if (status == SHORE_OK && task->request->run.row == SHORE_APPEND)
        return task->host->fail(SHORE_INVALID, "SHORE_APPEND is not a row to read");
    return status;
}

static shore_status read_layouts(shore_task *task, shore_request *request)
{
    json_t *cell_shape = json_object_get(task->dictionary, "cell_shape");
    const shore_core *core = task->core;

    shore_status status = (task->client ? core->check_description : core->check_cells)(task->cells, request->run.rows);
    if (status != SHORE_OK)
        return status;

    request->given = shore_layout_of(task->cells);
    request->layout = request->given;
    request->has_layout = cell_shape || !request->sliced;
    return cell_shape ? read_shape(task, cell_shape, "the option \"cell_shape\"", &request->layout) : SHORE_OK;
}

static shore_status check_only_gaps(shore_task *task)
{
    bool only_gaps = false;

    shore_status status = read_flag(task, "only_gaps", &only_gaps);
    if (status == SHORE_OK && only_gaps && task->cells &&
        (task->request->sliced || task->request->run.row == SHORE_APPEND))
        return task->host->fail(SHORE_INVALID, "the option \"only_gaps\" takes whole cells at a numbered row");
    return status;
}

/* A daemon's router takes the option `partition` out. */
static shore_status read_partitioning(shore_task *task, shore_request *request)
{
    json_t *extension = json_object_get(task->dictionary, "extend");

    if (json_object_get(task->dictionary, "partition"))
        return task->host->fail(SHORE_UNSUPPORTED, "only a public object of a daemon can be partitioned");
    if (!extension)
        return SHORE_OK;

    request->extension = (uint64_t)json_integer_value(extension);
    if (json_is_integer(extension) && request->extension <= SHORE_ROW_LIMIT && task->cells && request->run.rows == 0)
        return SHORE_OK;
    return task->host->fail(SHORE_INVALID, "the option \"extend\" is a number of rows, for a put of no cells");
}

static shore_status correct_put(void *instance, shore_task *task)
{
    shore_status status = correct_object(instance, task);
    shore_request *request = task->request;
    if (status == SHORE_OK)
        status = read_run(task, &request->run);
    if (status == SHORE_OK)
        status = check_annotations(task);
    if (status == SHORE_OK)
        status = check_only_gaps(task);
    if (status == SHORE_OK)
        status = read_partitioning(task, request);
    if (status != SHORE_OK)
        return status;

    if (task->cells && !request->name.column)
        return task->host->fail(SHORE_INVALID, "cells are given, but no column");

    bool reserves = !request->name.column && (request->run.row == SHORE_APPEND || request->run.rows != SHORE_ALL_ROWS);
    if (!task->cells && !reserves) {
        request->run.rows = 0;
        return SHORE_OK;
    }
    if (request->run.rows == SHORE_ALL_ROWS)
        return task->host->fail(SHORE_INVALID, "the number of rows is needed; SHORE_ALL_ROWS is for reading");
    return task->cells ? read_layouts(task, request) : SHORE_OK;
}

static bool lies_within(const char *doid, const char *ancestor)
{
    size_t length = strlen(ancestor);

    return strncmp(doid, ancestor, length) == 0 && (doid[length] == '\0' || doid[length] == '/');
}

static shore_status check_apart(shore_task *task, const shore_request *request)
{
    const shore_name *from = &request->name;
    const shore_name *to = &request->to;

    if (from->snapshot || from->session != to->session || !request->whole)
        return SHORE_OK;
    if (strcmp(from->doid, to->doid) == 0 && (!from->column || strcmp(from->column, to->column) == 0))
        return request->backend && strcmp(shore_text(task, "operation"), "move") == 0
                   ? SHORE_OK
                   : task->host->fail(SHORE_INVALID, "the source and the target are the same");
    if (!from->column && (lies_within(from->doid, to->doid) || lies_within(to->doid, from->doid)))
        return task->host->fail(SHORE_INVALID, "one of the source and the target lies within the other");
    return SHORE_OK;
}

static shore_status read_target_rows(shore_task *task, shore_request *request)
{
    json_t *to_row = json_object_get(task->dictionary, "to_row");

    request->to_row = to_row ? (uint64_t)json_integer_value(to_row) : SHORE_APPEND;

    shore_status status = to_row ? check_run(task, (shore_run){request->to_row}) : SHORE_OK;
    if (status == SHORE_OK)
        status = read_run(task, &request->run);
    if (status == SHORE_OK && request->run.row == SHORE_APPEND)
        return task->host->fail(SHORE_INVALID, "SHORE_APPEND is not a row to copy from");
    request->whole = request->run.row == 0 && request->run.rows == SHORE_ALL_ROWS && request->to_row == 0;
    return status;
}

static shore_status correct_copy(void *instance, shore_task *task)
{
    shore_status status = correct_object(instance, task);
    if (status != SHORE_OK)
        return status;

    shore_request *request = task->request;
    request->to.column = request->name.column;
    request->whole = true;
    status = read_doid(task, "to_doid", &request->to.doid);
    if (status == SHORE_OK)
        status = read_name(task, "to_column", &request->to.column);
    if (status == SHORE_OK)
        status = read_draft(task, "to_draft", &request->to.session);
    if (status == SHORE_OK)
        status = read_name(task, "to_revision", &(const char *){NULL});
    if (status == SHORE_OK)
        status = read_flag(task, "overwrite", &request->overwrite);
    if (status == SHORE_OK && request->name.column)
        status = read_target_rows(task, request);
    if (status != SHORE_OK)
        return status;

    if (!request->to.doid)
        return task->host->fail(SHORE_INVALID, "the target's doid is needed");
    if (request->to.session && !request->name.session)
        return task->host->fail(SHORE_INVALID, "the option \"to_draft\" needs \"draft\"");
    if (!request->name.column && (request->to.column || request->sliced))
        return task->host->fail(SHORE_INVALID, "the source is a whole object, so it takes no %s",
                                request->sliced ? "slice" : "target column");
    return json_object_get(task->dictionary, "for_carriage") ? SHORE_OK : check_apart(task, request);
}

static shore_status correct_move(void *instance, shore_task *task)
{
    shore_status status = correct_copy(instance, task);

    if (status == SHORE_OK && !task->request->whole)
        return task->host->fail(SHORE_INVALID, "part of a column cannot be moved; copy it");
    return status;
}

static shore_status correct_remove_rows(void *instance, shore_task *task)
{
    shore_status status = correct_object(instance, task);

    if (status == SHORE_OK && task->request->name.column)
        return task->host->fail(SHORE_INVALID, "rows are removed from a whole object, not from one column");
    if (status == SHORE_OK)
        status = check_annotations(task);
    return status == SHORE_OK ? read_ranges(task, task->request) : status;
}

static shore_status correct_snapshot(void *instance, shore_task *task)
{
    shore_status status = correct_any(instance, task);
    if (status == SHORE_OK)
        status = read_name(task, "name", &task->request->name.snapshot);
    if (status != SHORE_OK)
        return status;

    if (!task->request->name.snapshot)
        return task->host->fail(SHORE_INVALID, "the option \"name\" is needed");
    if (shore_is_published(task->request->name.snapshot))
        return task->host->fail(SHORE_INVALID, "snapshots named \"" SHORE_PUBLISHED "...\" keep the cells of published "
                                               "files; `shore publish --withdraw DOID` drops them");
    if (task->request->name.column)
        return task->host->fail(SHORE_INVALID, "a snapshot is of an object or of the store, not of a column");
    return SHORE_OK;
}

static shore_status correct_drop_snapshot(void *instance, shore_task *task)
{
    shore_status status = correct_snapshot(instance, task);

    if (status == SHORE_OK && task->request->name.doid)
        return task->host->fail(SHORE_INVALID, "a snapshot is dropped whole, by its name alone");
    return status;
}

static shore_status correct_publish(void *instance, shore_task *task)
{
    shore_status status = correct_object(instance, task);

    if (status == SHORE_OK && task->request->name.column)
        return task->host->fail(SHORE_INVALID, "a whole object is published, not one column");
    return status;
}

static const shore_role roles[] = {
    {"put", NULL, "request", correct_put},
    {"get", NULL, "request", correct_get},
    {"query", NULL, "request", correct_query},
    {"delete", NULL, "request", correct_delete},
    {"copy", NULL, "request", correct_copy},
    {"move", NULL, "request", correct_move},
    {"remove_rows", NULL, "request", correct_remove_rows},
    {"snapshot", NULL, "request", correct_snapshot},
    {"drop_snapshot", NULL, "request", correct_drop_snapshot},
    {"publish", NULL, "request", correct_publish},
    {"unpublish", NULL, "request", correct_publish},
    {NULL, NULL, "request", correct_any},
    {NULL},
};

static const shore_option options[] = {
    {"ack", "put flush delete copy move snapshot drop_snapshot remove_rows explain"},
    {"as_of", "get query copy"},
    {"attribute_types", "put remove_rows"},
    {"attributes", "put remove_rows"},
    {"backend", "put copy move"},
    {"cell_shape", "put"},
    {"dimensions", "put"},
    {"draft", "put get query delete copy move snapshot drop_snapshot remove_rows"},
    {"expect", "put get move delete remove_rows"},
    {"extend", "put"},
    {"for_fragments", "query"},
    {"if_revision", "delete"},
    {"level", "get copy"},
    {"local"},
    {"name", "snapshot drop_snapshot"},
    {"omit", "query"},
    {"on_get", "put copy"},
    {"on_put", "put copy"},
    {"only_gaps", "put"},
    {"overwrite", "copy move"},
    {"partition", "put"},
    {"process", "put get copy"},
    {"provenance", "put copy move"},
    {"ranges", "remove_rows"},
    {"remove_attributes", "put"},
    {"request_id", "put delete copy move snapshot drop_snapshot remove_rows"},
    {"request_serial", "put delete copy move snapshot drop_snapshot remove_rows"},
    {"row_numbers", "get"},
    {"slice", "put get copy"},
    {"to_draft", "copy"},
    {"to_revision", "move"},
    {"verbatim", "put get"},
    {"where", "get query copy"},
    {"written", "query"},
    {NULL},
};

SHORE_EXPORT const shore_stage shore_plugin_descriptor = {
    .plugin = {SHORE_PLUGIN(stage, "corrector")},
    .roles = roles,
    .options = options,
};
