/* Temporal indices: the date and time on TAI, field by field. */
#include "temporal.h"

#include <math.h>

#include <shore/plugin.h>

#include "../../common/calendar.h"

#define SECOND INT64_C(1000)
#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)

#define SECONDS_PER_MILLISECOND 1e-3

#define BAD_YEAR "a time lies outside the years 0 to 8191"

enum {
    YEARS = 8192,
    FIRST_LEAD = 10, /* the seconds by which TAI was ahead of UTC in 1972 */
    TYPE = 1
};

/* The days since 1970 that began after a leap second: 1972-07-01 to 2017-01-01, from Bulletin C of the IERS. */
static const int64_t leap_days[] = {912,  1096, 1461,  1826,  2191,  2557,  2922,  3287,  3652,
                                    4199, 4564, 4929,  5660,  6574,  7305,  7670,  8217,  8582,
                                    8947, 9496, 10043, 10592, 13149, 14245, 15522, 16617, 17167};

static int64_t lead_at(int64_t time)
{
    size_t leaps = SHORE_COUNT(leap_days);

    while (leaps > 0 && time < leap_days[leaps - 1] * DAY)
        leaps--;
    return (FIRST_LEAD + (int64_t)leaps) * SECOND;
}

/* It has no resolutions and no type yet. */
static const char *encode(int64_t time, int64_t lead, int64_t *index)
{
    int64_t first = calendar_day(CALENDAR_GREGORIAN, 0, 1, 1);

    if (time < first * DAY - lead || time >= calendar_day(CALENDAR_GREGORIAN, YEARS, 1, 1) * DAY - lead)
        return BAD_YEAR;

    int64_t elapsed = time + lead - first * DAY;
    struct date date = calendar_date(CALENDAR_GREGORIAN, first + elapsed / DAY);
    int64_t day = date.day_of_year - 1;
    *index = date.year << BELOW_YEAR | day / 28 << BELOW_FOUR_WEEKS | day % 28 / 7 << BELOW_WEEK |
             day % 7 << BELOW_DAY | elapsed % DAY / HOUR << BELOW_HOUR | elapsed % HOUR / MINUTE << BELOW_MINUTE |
             elapsed % MINUTE / SECOND << BELOW_SECOND | elapsed % SECOND << BELOW_MILLISECOND;
    return NULL;
}

static const char *encode_date(const char *date, int64_t *index)
{
    struct duration parsed;

    if (!calendar_parse(CALENDAR_GREGORIAN, date, &parsed))
        return "a date must be like 2019-08-21 or 2019-08-21T17:48:11.5Z";

    /* The calendar has taken a 61st second for the first of the next minute. */
    int64_t time = llround((parsed.seconds + (double)parsed.day * SECONDS_PER_DAY) / SECONDS_PER_MILLISECOND);
    bool leaping = strstr(date, ":60");
    if (leaping && lead_at(time - SECOND) == lead_at(time))
        return "a date lies in a leap second that UTC did not have";
    return encode(time, lead_at(leaping ? time - SECOND : time), index);
}

static const char *encode_resolutions(int forward, int reverse, int64_t *bits)
{
    if (forward < 0 || forward > FINEST_RESOLUTION || reverse < 0 || reverse > FINEST_RESOLUTION)
        return BAD_RESOLUTION;
    *bits = forward << BELOW_FORWARD | reverse << BELOW_REVERSE | TYPE;
    return NULL;
}

const char *shore_stare_time(const int64_t *times, size_t count, int forward, int reverse, int64_t *indices)
{
    int64_t bits = 0;
    const char *fault = encode_resolutions(forward, reverse, &bits);

    for (size_t i = 0; !fault && i < count; i++) {
        int64_t index = SHORE_STARE_MISSING;

        if (times[i] != INT64_MIN)
            fault = encode(times[i], lead_at(times[i]), &index);
        indices[i] = index | bits;
    }
    return fault;
}

const char *shore_stare_date(const char *date, int forward, int reverse, int64_t *index)
{
    int64_t bits = 0;
    const char *fault = encode_resolutions(forward, reverse, &bits);

    fault = fault ? fault : encode_date(date, index);
    if (!fault)
        *index |= bits;
    return fault;
}

const char *shore_stare_period(const char *start, const char *end, shore_stare_interval *period)
{
    const char *fault = encode_date(start, &period->first);

    fault = fault ? fault : encode_date(end, &period->last);
    if (fault)
        return fault;
    period->last--;
    return period->first <= period->last ? NULL : "a period must end after it starts";
}
