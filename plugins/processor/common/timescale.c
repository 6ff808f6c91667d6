/* Times as the CF conventions count them. */
#include "timescale.h"

#include <math.h>
#include <strings.h>

#include "values.h"

#define SINCE " since "
#define FURTHEST_SECONDS 3e16

static bool read_calendar(const char *name, enum calendar *calendar)
{
    static const struct {
        const char *name;
        enum calendar calendar;
    } names[] = {
        {"", CALENDAR_STANDARD},          {"standard", CALENDAR_STANDARD},
        {"gregorian", CALENDAR_STANDARD}, {"proleptic_gregorian", CALENDAR_GREGORIAN},
        {"julian", CALENDAR_JULIAN},      {"noleap", CALENDAR_365_DAYS},
        {"365_day", CALENDAR_365_DAYS},   {"all_leap", CALENDAR_366_DAYS},
        {"366_day", CALENDAR_366_DAYS},   {"360_day", CALENDAR_360_DAYS},
    };

    for (size_t i = 0; i < SHORE_COUNT(names); i++) {
        *calendar = names[i].calendar;
        if (strcasecmp(name, names[i].name) == 0)
            return true;
    }
    return false;
}

/* 0 if the word is none. Months and years are units only where all are equally long. */
static double read_unit(const char *word, size_t length, enum calendar calendar)
{
    double year = calendar >= CALENDAR_365_DAYS ? (double)calendar_day(calendar, 1, 1, 1) * SECONDS_PER_DAY : 0;
    const struct {
        const char *name;
        double seconds;
    } units[] = {
        {"nanoseconds", 1e-9},
        {"microseconds", 1e-6},
        {"milliseconds", 1e-3},
        {"msecs", 1e-3},
        {"ms", 1e-3},
        {"seconds", 1},
        {"secs", 1},
        {"ss", 1},
        {"minutes", 60},
        {"mins", 60},
        {"hours", 3600},
        {"hrs", 3600},
        {"hs", 3600},
        {"days", SECONDS_PER_DAY},
        {"ds", SECONDS_PER_DAY},
        {"weeks", 7 * SECONDS_PER_DAY},
        {"months", calendar == CALENDAR_360_DAYS ? year / MONTHS : 0},
        {"years", year},
        {"common_years", 365.0 * SECONDS_PER_DAY},
    };

    for (size_t i = 0; i < SHORE_COUNT(units); i++) {
        if (length + 1 >= strlen(units[i].name) && strncasecmp(word, units[i].name, length) == 0)
            return units[i].seconds;
    }
    return 0;
}

static bool has_time_units(json_t *attributes)
{
    const char *units = json_string_value(json_object_get(attributes, "units"));

    return units && strcasestr(units, SINCE);
}

bool timescale_is_of(const shore_source *source)
{
    return has_time_units(source->labels.attributes);
}

shore_status timescale_refuse_as_index(const shore_host *host, json_t *attributes, const char *column)
{
    if (!has_time_units(attributes))
        return SHORE_OK;
    return host->fail(SHORE_MISMATCH,
                      "\"%s\" has CF times, which are no STARE indices; the step stare_time makes those", column);
}

shore_status timescale_read(const shore_host *host, const shore_source *source, struct timescale *scale)
{
    const char *units = attribute_text(source, "units");
    const char *since = strcasestr(units, SINCE);
    const char *word = units + strspn(units, " ");
    struct duration epoch;

    if (!read_calendar(attribute_text(source, "calendar"), &scale->calendar))
        return host->fail(SHORE_UNSUPPORTED, "the calendar \"%s\" is not known", attribute_text(source, "calendar"));
    if (!since || !calendar_parse(scale->calendar, since + strlen(SINCE), &epoch) || epoch.length == 0)
        return host->fail(SHORE_INVALID, "the units \"%s\" are not those of a time, such as \"days since 1990-01-01\"",
                          units);

    scale->first_day = epoch.day;
    scale->first_seconds = epoch.seconds;
    scale->unit = read_unit(word, strcspn(word, " "), scale->calendar);
    if (scale->unit == 0)
        return host->fail(SHORE_INVALID, "the units \"%s\" have no fixed length in this calendar", units);
    return SHORE_OK;
}

bool timescale_date(const struct timescale *scale, double time, struct date *date)
{
    double seconds = round((time * scale->unit + scale->first_seconds) * 1000) / 1000;
    double days = floor(seconds / SECONDS_PER_DAY);

    if (!(fabs(seconds) < FURTHEST_SECONDS))
        return false;
    *date = calendar_date(scale->calendar, scale->first_day + (int64_t)days);
    date->seconds = seconds - days * SECONDS_PER_DAY;
    return true;
}

shore_status timescale_parse(const shore_host *host, const struct timescale *scale, const char *text, double *start,
                             double *end)
{
    struct duration date;

    if (!calendar_parse(scale->calendar, text, &date))
        return host->fail(SHORE_INVALID,
                          "\"%s\" is no date of the calendar, such as \"1991-06-30\" or \"1991-06-30T12:00\"", text);

    double seconds = date.seconds + ((double)(date.day - scale->first_day) * SECONDS_PER_DAY - scale->first_seconds);
    *start = seconds / scale->unit;
    *end = (seconds + date.length) / scale->unit;
    return SHORE_OK;
}
