/* Finds the indices whose coordinates lie between two numbers or dates. Both ends are included, in either order. But
 * longitudes run eastwards from the first to the second, by whichever multiple of 360 they are written. */
#include "interval.h"

#include <math.h>

#include "../common/timescale.h"
#include "../common/values.h"

#define TURN 360.0
#define WIDEST_REGION 270.0
#define HALF_MILLISECOND 0.0005

struct interval {
    double least;
    double most;
    bool circular;
    bool single; /* the coordinate is of float32, and so has 50.1 only nearly */
};

static bool is_longitude(const shore_source *coordinate)
{
    static const char *const units[] = {"degrees_east", "degree_east", "degrees_E", "degree_E", "degreesE", "degreeE"};
    bool found = strcmp(attribute_text(coordinate, "standard_name"), "longitude") == 0 &&
                 strncmp(attribute_text(coordinate, "units"), "rad", strlen("rad")) != 0;

    for (size_t i = 0; i < SHORE_COUNT(units); i++)
        found |= strcmp(attribute_text(coordinate, "units"), units[i]) == 0;
    return found;
}

/* A date stands for all of its year, month or day. Times count to the nearest millisecond. */
static shore_status read_end(const shore_host *host, const shore_source *coordinate, json_t *end, struct interval *span)
{
    struct timescale scale;

    if (json_is_number(end)) {
        span->least = span->most = json_number_value(end);
        return SHORE_OK;
    }
    if (!json_is_string(end) || !timescale_is_of(coordinate))
        return host->fail(SHORE_INVALID, "\"from\" and \"to\" must be numbers or, for a coordinate with units such as "
                                         "\"days since 1990-01-01\", dates");

    shore_status status = timescale_read(host, coordinate, &scale);
    if (status == SHORE_OK)
        status = timescale_parse(host, &scale, json_string_value(end), &span->least, &span->most);
    if (status != SHORE_OK)
        return status;

    double margin = span->most > span->least ? fmin(HALF_MILLISECOND / scale.unit, (span->most - span->least) / 2)
                                             : HALF_MILLISECOND / scale.unit;
    span->least -= margin;
    span->most = nextafter(span->most - margin, -INFINITY);
    return SHORE_OK;
}

static shore_status read_interval(const shore_host *host, const shore_source *coordinate, json_t *from, json_t *to,
                                  struct interval *interval)
{
    struct interval first = {-INFINITY, -INFINITY};
    struct interval last = {INFINITY, INFINITY};

    shore_status status = from ? read_end(host, coordinate, from, &first) : SHORE_OK;
    if (status == SHORE_OK && to)
        status = read_end(host, coordinate, to, &last);

    *interval =
        first.least > last.most ? (struct interval){last.least, first.most} : (struct interval){first.least, last.most};
    interval->single = coordinate->layout.datatype == SHORE_FLOAT32 && !json_is_string(from) && !json_is_string(to);
    interval->circular = from && to && is_longitude(coordinate);
    if (interval->circular) {
        interval->least = first.least;
        interval->most = last.most + TURN * fmax(ceil((first.least - last.most) / TURN), 0);
    }
    return status;
}

/* With one end, longitudes do not go round. That end may be written from -180 for a region that is written from 0, or
 * the other way round. */
static void turn_into(struct interval *interval, double one, double other)
{
    double *end = isfinite(interval->least) ? &interval->least : &interval->most;
    double turned = *end < 0 ? *end + TURN : *end - TURN;
    double west = fmin(one, other);
    double east = fmax(one, other);

    if (east - west < WIDEST_REGION && (*end < west || *end > east) && west <= turned && turned <= east)
        *end = turned;
}

static shore_status refuse_empty(const shore_host *host, const shore_source *coordinate, const double *values)
{
    const char *name = coordinate->labels.origin.column;
    double last = values[coordinate->rows - 1];
    struct timescale scale;
    struct date from;
    struct date to;

    if (timescale_is_of(coordinate) && timescale_read(host, coordinate, &scale) == SHORE_OK &&
        timescale_date(&scale, values[0], &from) && timescale_date(&scale, last, &to))
        return host->fail(
            SHORE_INVALID,
            "nothing lies between the ends: the coordinate \"%s\" runs from %04lld-%02d-%02d to %04lld-%02d-%02d", name,
            (long long)from.year, from.month, from.day, (long long)to.year, to.month, to.day);
    return host->fail(SHORE_INVALID, "nothing lies between the ends: the coordinate \"%s\" runs from %g to %g %s", name,
                      values[0], last, attribute_text(coordinate, "units"));
}

static bool holds(const struct interval *interval, double value)
{
    double middle = (interval->least + interval->most) / 2;
    double turns = interval->circular ? TURN * round((value - middle) / TURN) : 0;
    double least = interval->least + turns;
    double most = interval->most + turns;

    return interval->single ? (float)least <= value && value <= (float)most : least <= value && value <= most;
}

shore_status interval_choose(shore_task *task, const shore_source *coordinate, json_t *from, json_t *to,
                             const shore_row_set **chosen)
{
    struct interval interval;
    const double *values = NULL;
    shore_run *runs = NULL;
    size_t count = 0;

    shore_status status = read_interval(task->host, coordinate, from, to, &interval);
    if (status == SHORE_OK)
        status = values_load(task, coordinate, &values);
    if (status != SHORE_OK)
        return task->host->fail(status == SHORE_MISMATCH ? SHORE_INVALID : status, "the coordinate \"%s\": %s",
                                coordinate->labels.origin.column, task->host->error());

    if (!interval.circular && is_longitude(coordinate) && coordinate->rows > 0)
        turn_into(&interval, values[0], values[coordinate->rows - 1]);
    for (uint64_t index = 0; index < coordinate->rows; index++) {
        if (!holds(&interval, values[index]))
            continue;
        if (count == 0 || runs[count - 1].row + runs[count - 1].rows < index) {
            if (!(runs = task->host->grow(task->arena, runs, count, sizeof *runs)))
                return SHORE_NO_MEMORY;
            runs[count++] = (shore_run){index};
        }
        runs[count - 1].rows++;
    }
    if (count == 0 && coordinate->rows > 0)
        return refuse_empty(task->host, coordinate, values);
    *chosen = task->core->make_set(task->arena, runs, count);
    return *chosen ? SHORE_OK : SHORE_NO_MEMORY;
}
