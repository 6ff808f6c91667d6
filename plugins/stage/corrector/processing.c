/* Checks the options that choose rows or name steps. */
#include "processing.h"

#include "arguments.h"

enum {
    HIGHEST_LEVEL = 30,
    LONGEST_WHERE_MIB = 1,
    LARGEST_STEPS_MIB = 1,
    /* Of steps that are recorded with a column or with each extent, and so read again by later calls. */
    LARGEST_RECORDED_KIB = 64
};

static shore_status check_where(shore_task *task, const shore_request *request)
{
    json_t *where = json_object_get(task->dictionary, "where");
    bool row_numbers = false;

    shore_status status = read_flag(task, "row_numbers", &row_numbers);
    if (status == SHORE_OK && row_numbers && !where)
        return task->host->fail(SHORE_INVALID, "the option \"row_numbers\" needs \"where\"");
    if (status != SHORE_OK || !where)
        return status;

    if (!json_is_string(where) || json_string_length(where) != strlen(json_string_value(where)))
        return task->host->fail(SHORE_INVALID, "the option \"where\" must be text, such as \"ANTENNA1 == 3\"");
    if (json_string_length(where) > SHORE_MIB(LONGEST_WHERE_MIB))
        return task->host->fail(SHORE_TOO_LARGE, "the option \"where\" is over %d MiB", LONGEST_WHERE_MIB);
    if (!request->name.doid)
        return task->host->fail(SHORE_INVALID, "the option \"where\" needs a doid");
    if (request->level > 0 || shore_flag(task, "written"))
        return task->host->fail(SHORE_INVALID, "the options \"where\" and \"%s\" do not go together",
                                request->level > 0 ? "level" : "written");
    return SHORE_OK;
}

static shore_status read_level(shore_task *task, shore_request *request)
{
    json_t *level = json_object_get(task->dictionary, "level");

    if (level &&
        (!json_is_integer(level) || json_integer_value(level) < 0 || json_integer_value(level) > HIGHEST_LEVEL))
        return task->host->fail(SHORE_INVALID, "the option \"level\" must be a whole number from 0 to %d",
                                HIGHEST_LEVEL);
    request->level = (uint32_t)json_integer_value(level);
    if (request->level > 0 && !request->name.column)
        return task->host->fail(SHORE_INVALID, "the option \"level\" needs a column");
    return SHORE_OK;
}

static size_t size_of_steps(json_t *steps)
{
    return json_dumpb(steps, NULL, 0, JSON_COMPACT | JSON_ENCODE_ANY);
}

static shore_status check_storing_size(shore_task *task, json_t *steps)
{
    json_auto_t *transforming = json_array();
    json_auto_t *storing = json_array();

    if (!transforming || !storing)
        return shore_out_of_memory(task);
    shore_status status =
        task->core->sort_steps(task->core, steps, NULL, SHORE_STEPS_STRICT, &(shore_steps){transforming, storing});
    if (status == SHORE_OK && size_of_steps(storing) > SHORE_KIB(LARGEST_RECORDED_KIB))
        return task->host->fail(SHORE_TOO_LARGE, "the steps that say how to store cells are over %d KiB",
                                LARGEST_RECORDED_KIB);
    return status;
}

static shore_status check_steps(shore_task *task, const char *key, shore_request *request)
{
    json_t *steps = json_object_get(task->dictionary, key);
    bool recorded = strcmp(key, "process") != 0;

    if (!steps)
        return SHORE_OK;
    if (recorded && !request->name.column)
        return task->host->fail(SHORE_INVALID, "the option \"%s\" needs a column", key);

    size_t size = size_of_steps(steps);
    if (recorded && size > SHORE_KIB(LARGEST_RECORDED_KIB))
        return task->host->fail(SHORE_TOO_LARGE, "the option \"%s\" is over %d KiB", key, LARGEST_RECORDED_KIB);
    if (size > SHORE_MIB(LARGEST_STEPS_MIB))
        return task->host->fail(SHORE_TOO_LARGE, "the option \"%s\" is over %d MiB", key, LARGEST_STEPS_MIB);

    request->reworked |= recorded || json_array_size(steps) > 0;
    shore_status status = task->core->sort_steps(task->core, steps, NULL, SHORE_STEPS_STRICT, NULL);
    if (status == SHORE_OK && size > SHORE_KIB(LARGEST_RECORDED_KIB))
        status = check_storing_size(task, steps);
    return status == SHORE_OK ? SHORE_OK : task->host->fail(status, "the option \"%s\": %s", key, task->host->error());
}

shore_status read_processing(shore_task *task, shore_request *request)
{
    static const char *const lists[] = {"process", "on_put", "on_get"};

    shore_status status = read_level(task, request);
    if (status == SHORE_OK)
        status = check_where(task, request);
    if (status == SHORE_OK)
        status = check_flag(task, "verbatim");

    request->reworked = request->level > 0 || json_object_get(task->dictionary, "where");
    for (size_t i = 0; status == SHORE_OK && i < SHORE_COUNT(lists); i++)
        status = check_steps(task, lists[i], request);
    return status;
}
