/* Days and dates in the six calendars of the CF conventions. None has leap seconds. */
#ifndef SHORE_PROCESSOR_CALENDAR_H
#define SHORE_PROCESSOR_CALENDAR_H

#include <stdbool.h>
#include <stdint.h>

enum calendar {
    CALENDAR_STANDARD, /* Julian until 1582-10-04, which 1582-10-15 follows */
    CALENDAR_GREGORIAN,
    CALENDAR_JULIAN,
    CALENDAR_365_DAYS,
    CALENDAR_366_DAYS,
    CALENDAR_360_DAYS
};

enum {
    MONTHS = 12,
    SECONDS_PER_DAY = 86400
};

/* The year before 1 is 0. The other numbers of a day count from 1. */
struct date {
    int64_t year;
    int month;
    int day;
    int day_of_year;
    double seconds; /* of the day */
};

/* The year, month, day or shorter time that a date in text stands for. */
struct duration {
    int64_t day; /* on which it begins, after these seconds */
    double seconds;
    double length; /* in seconds */
};

/* Days are numbered without gaps. In the first three calendars, 0 is the day that is 1970-01-01 to the Gregorian. */
int64_t calendar_day(enum calendar calendar, int64_t year, int month, int day);
struct date calendar_date(enum calendar calendar, int64_t day);

/* Reads a date such as "1991", "1991-06" or "1991-06-01T12:00:00Z"; false if it is none. In a model's calendar, a day
 * that only real ones have lasts no time. */
bool calendar_parse(enum calendar calendar, const char *text, struct duration *duration);

#endif
