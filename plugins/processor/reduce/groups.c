/* Which indices of the reduced axis belong together. */
#include "groups.h"

#include <sys/param.h>

#include "../common/dimension.h"
#include "../common/fragment.h"
#include "../common/numbers.h"
#include "../common/timescale.h"
#include "../common/values.h"

/* A period's key weighs the parts of a date, so that keys rise with it. */
static const struct period {
    const char *name;
    int64_t year;
    int64_t month;
    int64_t day_of_year;
} periods[] = {
    {"year", 1, 0, 0}, {"month", 0, 1, 0}, {"day_of_year", 0, 0, 1}, {"year_month", 13, 1, 0}, {"day", 367, 0, 1}};

static shore_status add_stretch(shore_task *task, struct groups *groups, struct stretch stretch)
{
    groups->stretches = task->host->grow(task->arena, groups->stretches, groups->stretch_count, sizeof stretch);
    if (!groups->stretches)
        return SHORE_NO_MEMORY;
    groups->stretches[groups->stretch_count++] = stretch;
    return SHORE_OK;
}

static shore_status give_places(shore_task *task, struct groups *groups)
{
    uint64_t *ends = task->host->allocate(task->arena, (groups->count + 2) * sizeof *ends);

    /* Even an empty list has an address, so that it can be walked by pointers. */
    if (!groups->stretches)
        groups->stretches = task->host->allocate(task->arena, sizeof *groups->stretches);
    if (!ends || !groups->stretches)
        return SHORE_NO_MEMORY;
    for (size_t i = 0; i < groups->stretch_count; i++)
        ends[groups->stretches[i].group + 2] += groups->stretches[i].count;
    for (size_t group = 0; group < groups->count; group++)
        ends[group + 2] += ends[group + 1];
    for (struct stretch *stretch = groups->stretches; stretch < groups->stretches + groups->stretch_count; stretch++) {
        stretch->place = ends[stretch->group + 1];
        ends[stretch->group + 1] += stretch->count;
    }
    groups->places = ends;
    return SHORE_OK;
}

/* Until the groups are numbered, a stretch has its key as its place. */
static shore_status cut_into_periods(shore_task *task, const shore_source *coordinate, const struct period *period,
                                     struct groups *groups)
{
    struct timescale scale;
    struct date date;

    shore_status status = timescale_read(task->host, coordinate, &scale);
    for (uint64_t index = 0; status == SHORE_OK && index < coordinate->rows; index++) {
        if (!timescale_date(&scale, groups->times[index], &date))
            return task->host->fail(SHORE_INVALID, "its row %zu is missing, or no time", (size_t)index);

        number key = {date.year * period->year + date.month * period->month + date.day_of_year * period->day_of_year};
        if (index > 0 && groups->stretches[groups->stretch_count - 1].place == number_key(KIND_SIGNED, key))
            groups->stretches[groups->stretch_count - 1].count++;
        else
            status = add_stretch(task, groups, (struct stretch){index, 1, .place = number_key(KIND_SIGNED, key)});
    }
    return status;
}

static shore_status number_groups(shore_task *task, const struct period *period, struct groups *groups)
{
    size_t count = groups->stretch_count;
    uint64_t *keys = task->host->allocate(task->arena, count * sizeof *keys);
    double *numbers = task->host->allocate(task->arena, count * sizeof *numbers);

    groups->origins = task->host->allocate(task->arena, count * sizeof *groups->origins);
    if (!keys || !numbers || !groups->origins)
        return SHORE_NO_MEMORY;
    for (size_t i = 0; i < count; i++)
        keys[i] = groups->stretches[i].place;
    qsort(keys, count, sizeof *keys, compare_keys);
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || keys[i] != keys[groups->count - 1])
            keys[groups->count++] = keys[i];
    }

    while (count-- > 0) {
        struct stretch *stretch = &groups->stretches[count];

        stretch->group =
            (size_t)((uint64_t *)bsearch(&stretch->place, keys, groups->count, sizeof *keys, compare_keys) - keys);
        groups->origins[stretch->group] = groups->times[stretch->first];
        numbers[stretch->group] = (double)number_of_key(KIND_SIGNED, stretch->place).whole;
    }
    groups->numbers = period->year == 0 ? numbers : NULL;
    return SHORE_OK;
}

static shore_status make_one(shore_task *task, uint64_t length, struct groups *groups)
{
    groups->count = 1;
    groups->origins =
        task->host->duplicate(task->arena, &(double){groups->times && length ? *groups->times : 0}, sizeof(double));
    if (!groups->origins)
        return SHORE_NO_MEMORY;
    return length > 0 ? add_stretch(task, groups, (struct stretch){0, length}) : SHORE_OK;
}

shore_status groups_make(shore_task *task, const shore_source *input, uint32_t axis, json_t *by, bool timed,
                         struct groups *groups)
{
    const shore_source *coordinate = dimension_coordinate(input, axis);
    const struct period *period = NULL;
    const shore_host *host = task->host;

    for (size_t i = 0; json_is_string(by) && i < SHORE_COUNT(periods); i++)
        period = strcmp(json_string_value(by), periods[i].name) == 0 ? &periods[i] : period;
    if (by && !period)
        return host->fail(SHORE_INVALID, "\"by\" must be year, month, day_of_year, year_month or day");
    if (by && !coordinate)
        return host->fail(SHORE_INVALID,
                          "\"by\" needs the dimension's coordinate: a column of its name, with a row for each "
                          "index and units such as \"days since 1990-01-01\"");

    shore_status status = coordinate && (by || timed) ? values_load(task, coordinate, &groups->times) : SHORE_OK;
    if (status == SHORE_OK && period)
        status = cut_into_periods(task, coordinate, period, groups);
    if (status != SHORE_OK)
        return host->fail(status == SHORE_MISMATCH ? SHORE_INVALID : status, "the coordinate \"%s\": %s",
                          input->labels.axes[axis].name, host->error());

    status = period ? number_groups(task, period, groups) : make_one(task, shore_axis_length(input, axis), groups);
    return status == SHORE_OK ? give_places(task, groups) : status;
}

shore_status groups_restrict(shore_task *task, const shore_row_set *rows, struct groups *groups)
{
    const struct groups all = *groups;
    shore_status status = SHORE_OK;

    groups->stretches = NULL;
    groups->stretch_count = 0;
    for (uint64_t done = 0; status == SHORE_OK && done < rows->count;) {
        shore_run run = fragment_next_run(rows, done);
        const struct stretch *whole = groups_seek(&all, run.row);
        uint64_t count = MIN(run.rows, whole->first + whole->count - run.row);

        status = add_stretch(task, groups, (struct stretch){run.row, count, whole->group});
        done += count;
    }
    return status == SHORE_OK ? give_places(task, groups) : status;
}

const struct stretch *groups_seek(const struct groups *groups, uint64_t index)
{
    size_t first = 0;

    for (size_t end = groups->stretch_count; first < end;) {
        size_t middle = first + (end - first) / 2;

        if (groups->stretches[middle].first + groups->stretches[middle].count <= index)
            first = middle + 1;
        else
            end = middle;
    }
    return groups->stretches + first;
}

void groups_list_times(const struct groups *groups, const struct stretch *stretch, double *times)
{
    double origin = groups->origins[stretch->group];

    for (uint64_t i = 0; i < stretch->count; i++)
        times[i] = (groups->times ? groups->times[stretch->first + i] : (double)(stretch->first + i)) - origin;
}

uint64_t groups_longest(const struct groups *groups)
{
    uint64_t longest = 0;

    for (size_t group = 0; group < groups->count; group++)
        longest = MAX(longest, groups->places[group + 1] - groups->places[group]);
    return longest;
}
