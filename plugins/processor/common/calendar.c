/* Days and dates in the calendars of the CF conventions. */
#include "calendar.h"

#include <ctype.h>
#include <math.h>
#include <string.h>
#include <strings.h>

enum {
    DAYS_BEFORE_1970 = 719528,
    JULIAN_LEAD = 2,      /* in the year 0 */
    REFORM_DAY = -141427, /* 1582-10-15 */
};

/* The fields of a date as it is written. */
enum field {
    YEAR,
    MONTH,
    DAY,
    HOUR,
    MINUTE,
    SECOND,
    FIELDS
};

static int64_t floor_divide(int64_t number, int64_t divisor)
{
    return number / divisor - (number % divisor < 0);
}

static int64_t first_day_of(enum calendar calendar, int64_t year)
{
    int64_t julian = 365 * year + floor_divide(year + 3, 4) - DAYS_BEFORE_1970;

    if (calendar == CALENDAR_GREGORIAN)
        return julian - floor_divide(year + 99, 100) + floor_divide(year + 399, 400);
    if (calendar == CALENDAR_JULIAN)
        return julian - JULIAN_LEAD;
    return year * (calendar == CALENDAR_360_DAYS ? 360 : calendar == CALENDAR_365_DAYS ? 365 : 366);
}

static int days_before_month(enum calendar calendar, int64_t year, int month)
{
    static const int common[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365};
    bool leap = first_day_of(calendar, year + 1) - first_day_of(calendar, year) == 366;

    return calendar == CALENDAR_360_DAYS ? 30 * (month - 1) : common[month - 1] + (leap && month > 2);
}

/* The month may be 13. */
int64_t calendar_day(enum calendar calendar, int64_t year, int month, int day)
{
    if (calendar != CALENDAR_STANDARD)
        return first_day_of(calendar, year) + days_before_month(calendar, year, month) + day - 1;

    int64_t gregorian = calendar_day(CALENDAR_GREGORIAN, year, month, day);
    return gregorian >= REFORM_DAY ? gregorian : calendar_day(CALENDAR_JULIAN, year, month, day);
}

struct date calendar_date(enum calendar calendar, int64_t day)
{
    enum calendar own = calendar != CALENDAR_STANDARD ? calendar
                        : day >= REFORM_DAY           ? CALENDAR_GREGORIAN
                                                      : CALENDAR_JULIAN;
    double mean_year = (double)(first_day_of(own, 400) - first_day_of(own, 0)) / 400;
    struct date date = {(int64_t)floor((double)(day - first_day_of(own, 0)) / mean_year) + 1, MONTHS};

    while (first_day_of(own, date.year) > day)
        date.year--;
    while (calendar_day(own, date.year, date.month, 1) > day)
        date.month--;
    date.day = (int)(day - calendar_day(own, date.year, date.month, 1)) + 1;
    date.day_of_year = (int)(day - first_day_of(own, date.year)) + 1;
    return date;
}

/* Reads digits, whatever the locale. False if there are none, or too many. */
static bool read_digits(const char **text, int most, int64_t *number)
{
    int count = 0;

    for (*number = 0; isdigit((unsigned char)**text) && count < most; count++)
        *number = *number * 10 + *(*text)++ - '0';
    return count > 0 && !isdigit((unsigned char)**text);
}

/* Returns how many fields there are. */
static int read_fields(const char **text, int64_t *fields)
{
    static const char *const separators[] = {"", "-", "-", "T ", ":", ":"};
    bool negative = **text == '-';
    int count = 0;

    *text += negative;
    for (; count < FIELDS; count++) {
        const char *next =
            *text + (count == HOUR ? strspn(*text, separators[count]) : count > YEAR && **text == *separators[count]);

        if ((count > YEAR && next == *text) || !read_digits(&next, count == YEAR ? 6 : 2, &fields[count]))
            break;
        *text = next;
    }
    fields[YEAR] *= negative ? -1 : 1;
    return count;
}

/* Gives the seconds by which the zone is ahead. False if more follows than a zone. */
static bool read_zone(const char *text, double *seconds)
{
    int64_t hours = 0;
    int64_t minutes = 0;

    text += strspn(text, " ");
    text += strncasecmp(text, "UTC", 3) == 0 || strncasecmp(text, "GMT", 3) == 0 ? 3 : *text == 'Z';
    int sign = *text == '-' ? -1 : 1;
    const char *digits = text + (*text == '-' || *text == '+');
    if (read_digits(&digits, 4, &hours)) {
        minutes = hours >= 100 ? hours % 100 : 0;
        hours = hours >= 100 ? hours / 100 : hours;
        text = *digits == ':' && (digits++, !read_digits(&digits, 2, &minutes)) ? text : digits;
    }
    *seconds = (double)(sign * (hours * 60 + minutes) * 60);
    return !text[strspn(text, " ")] && hours < 24 && minutes < 60;
}

bool calendar_parse(enum calendar calendar, const char *text, struct duration *duration)
{
    int64_t fields[FIELDS] = {0, 1, 1};
    double fraction = 0;
    double zone = 0;

    text += strspn(text, " ");
    int count = read_fields(&text, fields);
    if (count == 0 || fields[MONTH] < 1 || fields[MONTH] > MONTHS || fields[HOUR] > 24 || fields[MINUTE] > 59 ||
        fields[SECOND] > 60)
        return false;

    int month = (int)fields[MONTH];
    duration->day = calendar_day(calendar, fields[YEAR], month, (int)fields[DAY]);
    int64_t days =
        count > DAY ? 1
                    : calendar_day(calendar, fields[YEAR], count > MONTH ? month + 1 : MONTHS + 1, 1) - duration->day;
    duration->length = count > SECOND ? 1 : count > MINUTE ? 60 : count > HOUR ? 3600 : (double)days * SECONDS_PER_DAY;
    if (count == FIELDS && *text == '.') {
        for (text++; isdigit((unsigned char)*text); text++)
            fraction += (*text - '0') * (duration->length /= 10);
    }

    bool whole = count > DAY ? read_zone(text, &zone) : !text[strspn(text, " ")];
    duration->seconds = (double)((fields[HOUR] * 60 + fields[MINUTE]) * 60 + fields[SECOND]) + fraction - zone;
    if (!whole || calendar_date(calendar, duration->day).day == fields[DAY])
        return whole;

    /* So one period, such as to the 31st of December, suits all models. */
    duration->day = calendar_day(calendar, fields[YEAR], month + 1, 1);
    duration->seconds = duration->length = 0;
    return calendar >= CALENDAR_365_DAYS &&
           calendar_date(CALENDAR_GREGORIAN, calendar_day(CALENDAR_GREGORIAN, fields[YEAR], month, (int)fields[DAY]))
                   .day == fields[DAY];
}
