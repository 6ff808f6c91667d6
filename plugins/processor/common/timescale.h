/* Times as the CF conventions count them: in a unit since a date. */
#ifndef SHORE_PROCESSOR_TIMESCALE_H
#define SHORE_PROCESSOR_TIMESCALE_H

#include <shore/builtin/services.h>

#include "calendar.h"

struct timescale {
    enum calendar calendar;
    double unit;       /* in seconds */
    int64_t first_day; /* at which it is 0, with these seconds */
    double first_seconds;
};

/* Whether a source's attribute `units` is like "days since 1990-01-01". */
bool timescale_is_of(const shore_source *source);

/* For a column that is taken for a STARE index: SHORE_MISMATCH if its attributes say that it has such times. */
shore_status timescale_refuse_as_index(const shore_host *host, json_t *attributes, const char *column);

/* From its attributes `units` and `calendar`. */
shore_status timescale_read(const shore_host *host, const shore_source *source, struct timescale *scale);

/* To the nearest millisecond. False if the time is not finite, or is further than a billion years. */
bool timescale_date(const struct timescale *scale, double time, struct date *date);

/* Gives the times at which a date begins and ends, as calendar_parse reads it. */
shore_status timescale_parse(const shore_host *host, const struct timescale *scale, const char *text, double *start,
                             double *end);

#endif
