/* Reads the step `join`, and opens the columns that it names. */
#include "../common/step.h"
#include "../common/timescale.h"
#include "../stare/library/mesh.h"
#include "../stare/library/temporal.h"
#include "join.h"

/* A float64 holds the digits of an index down to this level. */
enum {
    FINEST_JOIN = 25
};

static const char *const role_keys[ROLES] = {[PLACE] = "index", [TIME] = "time"};

static bool is_text(json_t *value, const char *text)
{
    return json_is_string(value) && strcmp(json_string_value(value), text) == 0;
}

/* What a side does not say is as the step has it. */
static json_t *setting_of(const struct join *join, json_t *given, const char *key)
{
    return json_object_get(json_object_get(given, key) ? given : join->step, key);
}

static shore_status read_function(const struct join *join, json_t *name, enum function *function)
{
    static const char *const names[FUNCTIONS] = {"each", "mean", "sum", "count", "min", "max"};

    for (*function = FUNCTION_EACH; name && !is_text(name, names[*function]);) {
        if (++*function == FUNCTIONS)
            return join->task->host->fail(SHORE_INVALID, "\"fn\" must be each, mean, sum, count, min or max");
    }
    return SHORE_OK;
}

static shore_status read_period(struct join *join)
{
    static const struct {
        const char *name;
        int below;
    } periods[] = {{"year", BELOW_YEAR},
                   {"week", BELOW_WEEK},
                   {"day", BELOW_DAY},
                   {"hour", BELOW_HOUR},
                   {"minute", BELOW_MINUTE},
                   {"second", BELOW_SECOND},
                   {"millisecond", BELOW_MILLISECOND}};
    json_t *name = json_object_get(join->step, "per");

    for (size_t i = 0; i < SHORE_COUNT(periods); i++) {
        if (is_text(name, periods[i].name))
            join->mask.time = -(INT64_C(1) << periods[i].below);
    }
    if (name && !join->mask.time)
        return join->task->host->fail(SHORE_INVALID,
                                      "\"per\" must be year, week, day, hour, minute, second or millisecond");
    return SHORE_OK;
}

static shore_status open_indices(const struct join *join, json_t *operand, enum role role, struct side *side)
{
    shore_task *task = join->task;
    const shore_source **source = &side->columns[role];

    shore_status status = task->core->open_operand(task, operand, side->columns[VALUE], source);
    if (status == SHORE_OK && (*source)->layout.datatype != SHORE_INT64)
        status = task->host->fail(SHORE_MISMATCH, "a STARE index is an int64, but the cells are %s",
                                  shore_name_layout(&(*source)->layout).text);
    if (status == SHORE_OK)
        status = timescale_refuse_as_index(task->host, (*source)->labels.attributes, (*source)->labels.origin.column);
    side->aligned[role] = *source;
    if (status == SHORE_OK)
        status = task->core->align(task, side->columns[VALUE], &side->aligned[role]);
    return status == SHORE_OK ? SHORE_OK : task->host->fail(status, "\"%s\": %s", role_keys[role], task->host->error());
}

static shore_status add_side(struct join *join, json_t *given, const shore_source *values)
{
    const shore_host *host = join->task->host;
    struct side *side = &join->sides[join->count++];
    json_t *index = setting_of(join, given, role_keys[PLACE]);
    json_t *time = setting_of(join, given, role_keys[TIME]);

    if (!index)
        return host->fail(SHORE_INVALID, "it needs an \"index\", the column of spatial indices");
    if (!time != !join->mask.time)
        return host->fail(SHORE_INVALID, "\"time\", the column of temporal indices, and \"per\" need each other");
    side->columns[VALUE] = side->aligned[VALUE] = values;

    shore_status status = read_function(join, setting_of(join, given, "fn"), &side->function);
    if (status == SHORE_OK)
        status = open_indices(join, index, PLACE, side);
    return status == SHORE_OK && time ? open_indices(join, time, TIME, side) : status;
}

/* It is an operand, with the keys of a side besides. */
static shore_status add_other(struct join *join, json_t *given, const shore_source *input)
{
    shore_task *task = join->task;
    json_t *operand = task->host->keep(task->arena, shore_json_copy(given));
    const shore_source *values = NULL;

    if (!operand)
        return SHORE_NO_MEMORY;
    json_object_del(operand, role_keys[PLACE]);
    json_object_del(operand, role_keys[TIME]);
    json_object_del(operand, "fn");

    shore_status status = task->core->open_operand(task, operand, input, &values);
    return status == SHORE_OK ? add_side(join, given, values) : status;
}

shore_status sides_open(struct join *join, const shore_source *input)
{
    const shore_host *host = join->task->host;
    json_t *others = json_object_get(join->step, "with");

    if (!json_object_get(join->step, "level"))
        return host->fail(SHORE_INVALID, "it needs the \"level\" of the trixels in which elements meet");
    if (others && !json_is_array(others))
        return host->fail(SHORE_INVALID, "\"with\" must be a list of the other data sets");
    if (json_array_size(others) >= MOST_SIDES)
        return host->fail(SHORE_TOO_LARGE, "\"with\" may list up to %d other data sets", MOST_SIDES - 1);

    shore_status status = step_read_whole(host, join->step, "level", 0, FINEST_JOIN, &join->level);
    join->mask.place = -(INT64_C(1) << bits_below(join->level));
    if (status == SHORE_OK)
        status = read_period(join);
    if (status == SHORE_OK)
        status = add_side(join, join->step, input);
    for (size_t i = 0; status == SHORE_OK && i < json_array_size(others); i++) {
        status = add_other(join, json_array_get(others, i), input);
        if (status != SHORE_OK)
            return host->fail(status, "\"with\"[%zu]: %s", i, host->error());
    }
    return status;
}
