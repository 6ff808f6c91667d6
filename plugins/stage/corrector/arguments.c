/* Reads typed values from a task's dictionary. */
#include "arguments.h"

#include <sys/param.h>

static bool is_count(json_t *value)
{
    return json_is_integer(value) && json_integer_value(value) >= 0;
}

shore_status read_name(shore_task *task, const char *key, const char **name)
{
    json_t *value = json_object_get(task->dictionary, key);
    size_t length = json_string_length(value);

    if (!value)
        return SHORE_OK;
    if (length == 0 || length != strlen(json_string_value(value)))
        return task->host->fail(SHORE_INVALID, "\"%s\" must be a name: text that is not empty and has no NUL", key);
    if (length > SHORE_MAX_NAME)
        return task->host->fail(SHORE_TOO_LARGE, "\"%s\" is longer than %d bytes", key, SHORE_MAX_NAME);
    *name = json_string_value(value);
    return SHORE_OK;
}

shore_status read_doid(shore_task *task, const char *key, const char **doid)
{
    shore_status status = read_name(task, key, doid);
    if (status != SHORE_OK || !*doid)
        return status;

    const char *part = *doid + (task->inner && shore_is_inner(*doid));
    for (int depth = 1; depth <= SHORE_MAX_DEPTH; depth++) {
        size_t length = strcspn(part, "/");
        if (length == 0)
            return task->host->fail(SHORE_INVALID, "the doid \"%s\" has an empty part; a / goes between two names",
                                    *doid);
        if (!part[length])
            return SHORE_OK;
        part += length + 1;
    }
    return task->host->fail(SHORE_TOO_LARGE, "a doid has at most %d parts", SHORE_MAX_DEPTH);
}

shore_status read_flag(shore_task *task, const char *key, bool *flag)
{
    *flag = shore_flag(task, key);
    return check_flag(task, key);
}

shore_status check_run(const shore_task *task, shore_run run)
{
    if (run.row < SHORE_ROW_LIMIT && run.rows <= SHORE_ROW_LIMIT - run.row)
        return SHORE_OK;
    return task->host->fail(SHORE_TOO_LARGE, "row numbers must stay below 2^62");
}

shore_status read_run(shore_task *task, shore_run *run)
{
    json_t *row = json_object_get(task->dictionary, "row");
    json_t *rows = json_object_get(task->dictionary, "rows");
    shore_run given = {(uint64_t)json_integer_value(row), (uint64_t)json_integer_value(rows)};

    shore_status status = check_run(task, given);
    if (status == SHORE_OK && row)
        run->row = given.row;
    if (status == SHORE_OK && rows)
        run->rows = given.rows;
    return status;
}

shore_status read_ack(shore_task *task, bool *durable)
{
    const char *ack = shore_text(task, "ack");

    if (!json_object_get(task->dictionary, "ack"))
        return SHORE_OK;
    *durable = ack && strcmp(ack, "durable") == 0;
    if (*durable || (ack && (strcmp(ack, "committed") == 0 || strcmp(ack, "buffered") == 0)))
        return SHORE_OK;
    return task->host->fail(SHORE_INVALID, "the option \"ack\" must be \"buffered\", \"committed\" or \"durable\"");
}

shore_status read_omission(shore_task *task, shore_omission *omitted)
{
    const char *omit = shore_text(task, "omit");

    if (omit && strcmp(omit, "storage") == 0)
        *omitted = SHORE_OMIT_STORAGE;
    else if (omit && strcmp(omit, "columns") == 0)
        *omitted = SHORE_OMIT_COLUMNS;
    else if (json_object_get(task->dictionary, "omit"))
        return task->host->fail(SHORE_INVALID, "the option \"omit\" must be \"storage\" or \"columns\"");
    return SHORE_OK;
}

shore_status read_receipt(shore_task *task, shore_receipt *receipt)
{
    json_t *serial = json_object_get(task->dictionary, "request_serial");

    if (serial && !is_count(serial))
        return task->host->fail(SHORE_INVALID, "the option \"request_serial\" must be a whole number, not below 0");
    receipt->serial = (uint64_t)json_integer_value(serial);
    return read_name(task, "request_id", &receipt->id);
}

shore_status read_backend(shore_task *task, shore_request *request)
{
    const char *name = NULL;

    shore_status status = read_name(task, "backend", &name);
    request->automatic = name ? strcmp(name, "auto") == 0 : task->core->automatic;
    if (status != SHORE_OK || !name || request->automatic)
        return status;
    request->backend = name;
    return task->core->check_backend(task->core, name);
}

shore_status read_shape(shore_task *task, json_t *list, const char *what, shore_layout *layout)
{
    uint64_t size = 2 * sizeof(double); /* of the largest element */
    bool valid = json_is_array(list);
    size_t axis;
    json_t *length;

    if (json_array_size(list) > SHORE_MAX_DIMS)
        return task->host->fail(SHORE_TOO_LARGE, "%s has more than %d axes", what, SHORE_MAX_DIMS);
    layout->ndim = (uint32_t)json_array_size(list);
    json_array_foreach(list, axis, length) {
        valid &= is_count(length);
        layout->shape[axis] = (uint64_t)json_integer_value(length);
        if (valid && (__builtin_mul_overflow(size, MAX(layout->shape[axis], 1), &size) || size >= SHORE_ROW_LIMIT))
            return task->host->fail(SHORE_TOO_LARGE, "the size of a cell with %s overflows", what);
    }
    return valid ? SHORE_OK : task->host->fail(SHORE_INVALID, "%s must be a list of lengths", what);
}

shore_status read_slice(shore_task *task, shore_request *request)
{
    json_t *slice = json_object_get(task->dictionary, "slice");
    size_t axis;
    json_t *bounds;

    if (!slice || json_is_null(slice))
        return SHORE_OK;
    if (!json_is_array(slice) || json_array_size(slice) > SHORE_MAX_DIMS)
        return task->host->fail(SHORE_INVALID,
                                "the option \"slice\" must be a list with an entry for each axis of the cell");

    request->slice_axes = (uint32_t)json_array_size(slice);
    json_array_foreach(slice, axis, bounds) {
        if (!json_is_null(bounds) && !shore_range_from_json(bounds, &request->box[axis]))
            return task->host->fail(
                SHORE_INVALID,
                "axis %zu of the option \"slice\" must be null, [start, stop] or [start, stop, step], "
                "with 0 <= start <= stop and step >= 1",
                axis);
        request->sliced |= !json_is_null(bounds);
    }
    return SHORE_OK;
}
