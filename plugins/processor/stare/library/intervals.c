/* Union, intersection and difference of sets of indices. */
#include "intervals.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

const char stare_no_memory[] = "out of memory";

typedef const char *operation(const shore_stare_set *one, const shore_stare_set *other, shore_stare_set *result);

void shore_stare_release(shore_stare_set *set)
{
    free(set->intervals);
    *set = (shore_stare_set){0};
}

/* The room is always the next power of two. */
const char *intervals_append(shore_stare_set *set, shore_stare_interval interval)
{
    shore_stare_interval *last = set->count > 0 ? &set->intervals[set->count - 1] : NULL;

    if (last && (interval.first <= last->last || interval.first - 1 == last->last)) {
        last->last = MAX(last->last, interval.last);
        return NULL;
    }
    if ((set->count & (set->count - 1)) == 0) {
        shore_stare_interval *grown = reallocarray(set->intervals, MAX(2 * set->count, 1), sizeof *grown);
        if (!grown)
            return stare_no_memory;
        set->intervals = grown;
    }
    set->intervals[set->count++] = interval;
    return NULL;
}

const shore_stare_interval *intervals_reaching(const shore_stare_set *set, int64_t index)
{
    size_t first = 0;

    for (size_t end = set->count; first < end;) {
        size_t middle = first + (end - first) / 2;
        if (set->intervals[middle].last < index)
            first = middle + 1;
        else
            end = middle;
    }
    return first < set->count ? &set->intervals[first] : NULL;
}

static int compare_starts(const void *one, const void *other)
{
    const shore_stare_interval *first = one;
    const shore_stare_interval *second = other;

    return (first->first > second->first) - (first->first < second->first);
}

static const char *put_in_order(const shore_stare_set *given, shore_stare_set *ordered)
{
    AUTO_SET sorted = {calloc(given->count + 1, sizeof *sorted.intervals), given->count};
    const char *fault = NULL;

    if (!sorted.intervals)
        return stare_no_memory;
    if (given->count > 0)
        memcpy(sorted.intervals, given->intervals, given->count * sizeof *given->intervals);
    qsort(sorted.intervals, sorted.count, sizeof *sorted.intervals, compare_starts);

    for (size_t i = 0; !fault && i < sorted.count; i++) {
        shore_stare_interval interval = sorted.intervals[i];
        fault =
            interval.first <= interval.last ? intervals_append(ordered, interval) : "an interval ends before it starts";
    }
    return fault;
}

static const char *unite(const shore_stare_set *one, const shore_stare_set *other, shore_stare_set *result)
{
    const char *fault = NULL;

    for (size_t i = 0, j = 0; !fault && (i < one->count || j < other->count);) {
        bool own = j == other->count || (i < one->count && one->intervals[i].first < other->intervals[j].first);
        fault = intervals_append(result, own ? one->intervals[i++] : other->intervals[j++]);
    }
    return fault;
}

static const char *intersect(const shore_stare_set *one, const shore_stare_set *other, shore_stare_set *result)
{
    const char *fault = NULL;

    for (size_t i = 0, j = 0; !fault && i < one->count && j < other->count;) {
        shore_stare_interval shared = {MAX(one->intervals[i].first, other->intervals[j].first),
                                       MIN(one->intervals[i].last, other->intervals[j].last)};

        if (shared.first <= shared.last)
            fault = intervals_append(result, shared);
        i += one->intervals[i].last == shared.last;
        j += other->intervals[j].last == shared.last;
    }
    return fault;
}

static const char *subtract(const shore_stare_set *one, const shore_stare_set *other, shore_stare_set *result)
{
    AUTO_SET gaps = {0};
    const char *fault = NULL;

    for (size_t i = 0; !fault && i <= other->count; i++) {
        int64_t before = i > 0 ? other->intervals[i - 1].last : 0;
        int64_t after = i < other->count ? other->intervals[i].first : 0;

        if (before < INT64_MAX && after > INT64_MIN)
            fault = intervals_append(&gaps, (shore_stare_interval){i > 0 ? before + 1 : INT64_MIN,
                                                                   i < other->count ? after - 1 : INT64_MAX});
    }
    return fault ? fault : intersect(one, &gaps, result);
}

static const char *combine(operation *operate, const shore_stare_set *one, const shore_stare_set *other,
                           shore_stare_set *result)
{
    AUTO_SET first = {0};
    AUTO_SET second = {0};
    shore_stare_set made = {0};

    const char *fault = put_in_order(one, &first);
    fault = fault ? fault : put_in_order(other, &second);
    fault = fault ? fault : operate(&first, &second, &made);
    if (fault)
        shore_stare_release(&made);
    *result = made;
    return fault;
}

const char *shore_stare_union(const shore_stare_set *one, const shore_stare_set *other, shore_stare_set *result)
{
    return combine(unite, one, other, result);
}

const char *shore_stare_intersection(const shore_stare_set *one, const shore_stare_set *other, shore_stare_set *result)
{
    return combine(intersect, one, other, result);
}

const char *shore_stare_difference(const shore_stare_set *one, const shore_stare_set *other, shore_stare_set *result)
{
    return combine(subtract, one, other, result);
}

const char *shore_stare_contains(const shore_stare_set *set, const int64_t *indices, size_t count, bool *found)
{
    AUTO_SET ordered = {0};
    const char *fault = put_in_order(set, &ordered);

    for (size_t i = 0; !fault && i < count; i++)
        found[i] = intervals_hold(&ordered, indices[i], indices[i]);
    return fault;
}
