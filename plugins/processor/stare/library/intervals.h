/* Sets of indices, as intervals that are in order and apart. */
#ifndef SHORE_STARE_INTERVALS_H
#define SHORE_STARE_INTERVALS_H

#include "shore_stare.h"

/* The one fault that is not the caller's. */
extern const char stare_no_memory[];

#define AUTO_SET __attribute__((cleanup(shore_stare_release))) shore_stare_set

/* Adds an interval that starts no earlier than the last, to a set that began zeroed and has grown only so. */
const char *intervals_append(shore_stare_set *set, shore_stare_interval interval);

/* The first interval that ends at or after an index, or NULL. */
const shore_stare_interval *intervals_reaching(const shore_stare_set *set, int64_t index);

/* Whether it has any of the indices from `low` to `high`. */
static inline bool intervals_meet(const shore_stare_set *set, int64_t low, int64_t high)
{
    const shore_stare_interval *interval = intervals_reaching(set, low);

    return interval && interval->first <= high;
}

/* Whether it has all of them. */
static inline bool intervals_hold(const shore_stare_set *set, int64_t low, int64_t high)
{
    const shore_stare_interval *interval = intervals_reaching(set, high);

    return interval && interval->first <= low;
}

#endif
