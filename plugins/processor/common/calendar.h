/* Times as the CF conventions count them: in a unit since a date, in one of six calendars. None has leap seconds. */
#ifndef SHORE_PROCESSOR_CALENDAR_H
#define SHORE_PROCESSOR_CALENDAR_H

#include <shore/processor.h>

enum calendar {
    CALENDAR_STANDARD, /* Julian until 1582-10-04, which 1582-10-15 follows */
    CALENDAR_GREGORIAN,
    CALENDAR_JULIAN,
    CALENDAR_365_DAYS,
    CALENDAR_366_DAYS,
    CALENDAR_360_DAYS
};

enum {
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

struct timescale {
    enum calendar calendar;
    double unit;       /* in seconds */
    int64_t first_day; /* at which it is 0, with these seconds */
    double first_seconds;
};

/* Days are numbered without gaps. In the first three calendars, 0 is the day that is 1970-01-01 to the Gregorian. */
int64_t calendar_day(enum calendar calendar, int64_t year, int month, int day);
struct date calendar_date(enum calendar calendar, int64_t day);

/* Whether a source's attribute `units` is like "days since 1990-01-01". */
bool timescale_is_of(const shore_source *source);

/* For a column of such times that is used as a STARE index. */
shore_status timescale_refuse_as_index(const shore_host *host, const char *column);

/* From its attributes `units` and `calendar`. */
shore_status timescale_read(const shore_host *host, const shore_source *source, struct timescale *scale);

/* To the nearest millisecond. False if the time is not finite, or is further than a billion years. */
bool timescale_date(const struct timescale *scale, double time, struct date *date);

/* Reads a date such as "1991", "1991-06" or "1991-06-01T12:00:00Z" as the times at which that year, month or second
 * begins and ends. `end` may be NULL. In a model's calendar, a day that only real ones have lasts no time. */
shore_status timescale_parse(const shore_host *host, const struct timescale *scale, const char *text, double *start,
                             double *end);

#endif
