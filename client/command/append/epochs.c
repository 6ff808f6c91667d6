/* Converts between the units in which the CF conventions count time. */
#include "epochs.h"

#include <shore/plugin.h>
#include <stdio.h>
#include <time.h>

enum {
    DAY = 86400,
    MONTHS = 12,
    FIRST_GREGORIAN_YEAR = 1583,
};

struct epoch {
    double unit; /* in seconds */
    double days;
    double seconds;
};

static double seconds_in(const char *unit)
{
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"days", DAY},          {"hours", 3600},        {"minutes", 60},      {"seconds", 1},
                 {"milliseconds", 1e-3}, {"microseconds", 1e-6}, {"nanoseconds", 1e-9}};

    for (size_t i = 0; i < SHORE_COUNT(units); i++) {
        if (strlen(unit) + 1 >= strlen(units[i].name) && strncasecmp(unit, units[i].name, strlen(unit)) == 0)
            return units[i].seconds;
    }
    return 0;
}

static bool is_either(const char *calendar, const char *name, const char *other)
{
    return strcasecmp(calendar, name) == 0 || strcasecmp(calendar, other) == 0;
}

static double gregorian_day(int year, int month, int day)
{
    return (double)timegm(&(struct tm){.tm_year = year - 1900, .tm_mon = month - 1, .tm_mday = day}) / DAY;
}

/* Counts from any day that is fixed for the calendar. 2000 was a leap year, and 2001 none. */
static bool count_days(const char *calendar, int year, int month, int day, double *days)
{
    bool is_standard = !*calendar || is_either(calendar, "standard", "gregorian");

    if (is_either(calendar, "noleap", "365_day"))
        *days = 365.0 * year + gregorian_day(2001, month, day);
    else if (is_either(calendar, "all_leap", "366_day"))
        *days = 366.0 * year + gregorian_day(2000, month, day);
    else if (strcasecmp(calendar, "360_day") == 0)
        *days = 360.0 * year + 30 * month + day;
    else if (strcasecmp(calendar, "proleptic_gregorian") == 0 || (is_standard && year >= FIRST_GREGORIAN_YEAR))
        *days = gregorian_day(year, month, day);
    else
        return false;
    return true;
}

static bool is_universal(const char *zone)
{
    zone += strspn(zone, " ");
    return is_either(zone, "Z", "UTC") || !zone[strspn(zone, "+-0: ")];
}

/* NOLINTBEGIN(cert-err34-c): the widths keep the numbers small */
static bool parse(const char *text, const char *calendar, struct epoch *epoch)
{
    char unit[16];
    int year;
    int month;
    int day;
    int hour = 0;
    int minute = 0;
    double second = 0;
    int end = 0;

    if (sscanf(text, "%15s since %4d-%2d-%2d%n", unit, &year, &month, &day, &end) != 4)
        return false;
    text += end;
    end = 0;
    sscanf(text, "%*[ T]%2d:%2d%n:%12lf%n", &hour, &minute, &end, &second, &end);

    *epoch = (struct epoch){seconds_in(unit), .seconds = end ? 3600 * hour + 60 * minute + second : 0};
    return epoch->unit > 0 && month >= 1 && month <= MONTHS && is_universal(text + end) &&
           count_days(calendar, year, month, day, &epoch->days);
}
/* NOLINTEND(cert-err34-c) */

bool epochs_convert(const char *from, const char *to, const char *calendar, double *scale, double *offset)
{
    struct epoch source;
    struct epoch target;

    if (!parse(from, calendar, &source) || !parse(to, calendar, &target))
        return false;
    *scale = source.unit / target.unit;
    *offset = ((source.days - target.days) * DAY + (source.seconds - target.seconds)) / target.unit;
    return true;
}
