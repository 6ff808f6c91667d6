/* Reads the option `ranges`, which is a list of pairs or, more compactly, their numbers in one string. */
#include "ranges.h"

#include <ctype.h>
#include <inttypes.h>

#include "arguments.h"

enum {
    DECIMAL = 10
};

static shore_status refuse_form(const shore_task *task)
{
    return task->host->fail(
        SHORE_INVALID, "the option \"ranges\" must be a list of pairs [first, rows] of whole numbers, not below 0");
}

static bool parse_list(json_t *list, shore_run *ranges)
{
    size_t index;
    json_t *pair;

    json_array_foreach(list, index, pair) {
        if (!shore_run_from_json(pair, &ranges[index]))
            return false;
    }
    return json_is_array(list);
}

/* A number that overflows is read as the largest, which is past the limit on rows. */
static bool parse_number(const char **text, uint64_t *number)
{
    char *end;

    if (!isdigit((unsigned char)**text))
        return false;
    *number = strtoull(*text, &end, DECIMAL);
    *text = end + (*end == ' ');
    return true;
}

static bool parse_text(json_t *string, shore_run *ranges, size_t count)
{
    const char *text = json_string_value(string);

    for (size_t i = 0; i < count; i++) {
        if (!parse_number(&text, &ranges[i].row) || !parse_number(&text, &ranges[i].rows))
            return false;
    }
    return text == json_string_value(string) + json_string_length(string);
}

static size_t count_pairs(json_t *given)
{
    size_t numbers = 1;

    if (!json_is_string(given))
        return json_array_size(given);
    for (const char *text = json_string_value(given); *text; text++)
        numbers += *text == ' ';
    return numbers / 2;
}

/* Leaves out those with no rows. */
static shore_status check_order(const shore_task *task, shore_run *ranges, size_t count, size_t *kept)
{
    uint64_t end = 0;

    for (size_t i = 0; i < count; i++) {
        shore_run range = ranges[i];

        shore_status status = check_run(task, range);
        if (status != SHORE_OK)
            return status;
        if (range.row < end)
            return task->host->fail(SHORE_INVALID,
                                    "the option \"ranges\" must be sorted and disjoint, but range %zu starts at row "
                                    "%" PRIu64 ", and the one before it reaches to %" PRIu64,
                                    i, range.row, end);
        end = range.row + range.rows;
        if (range.rows > 0)
            ranges[(*kept)++] = range;
    }
    return SHORE_OK;
}

shore_status read_ranges(shore_task *task, shore_request *request)
{
    json_t *given = json_object_get(task->dictionary, "ranges");
    size_t count = count_pairs(given);

    shore_run *ranges = task->host->allocate(task->arena, count * sizeof *ranges);
    if (!ranges)
        return SHORE_NO_MEMORY;
    if (!(json_is_string(given) ? parse_text(given, ranges, count) : parse_list(given, ranges)))
        return refuse_form(task);

    request->ranges = ranges;
    return check_order(task, ranges, count, &request->range_count);
}
