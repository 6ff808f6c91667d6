/* Finds order statistics by quickselect, with no branch that depends on a value in its inner loop. */
#include "ranks.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/param.h>

/* After so many rounds the pivots have been too bad to go on. */
enum {
    MOST_ROUNDS = 96
};

struct position position_of(double quantile, size_t count)
{
    double exact = quantile * (double)(count - 1);
    size_t lower = (size_t)exact;

    return (struct position){{lower, lower + (exact > (double)lower)}, exact - (double)lower};
}

double position_interpolate(const struct position *position, double lower, double upper)
{
    if (lower == upper || isinf(lower) || isinf(upper))
        return lower == upper ? lower : lower + upper;
    return lower + (upper - lower) * position->fraction;
}

static int compare_values(const void *one, const void *other)
{
    return (*(const double *)one > *(const double *)other) - (*(const double *)one < *(const double *)other);
}

void ranks_sort(double *values, size_t count)
{
    qsort(values, count, sizeof *values, compare_values);
}

size_t ranks_drop_missing(double *values, size_t count)
{
    size_t kept = 0;

    for (size_t i = 0; i < count; i++) {
        double value = values[i];

        values[kept] = value;
        kept += !isnan(value);
    }
    return kept;
}

/* Moves those that are below the pivot, or also those that equal it, to the front, and returns their number. */
static inline size_t partition(double *values, size_t count, double pivot, bool with_equal)
{
    size_t front = 0;

    for (size_t i = 0; i < count; i++) {
        double value = values[i];

        values[i] = values[front];
        values[front] = value;
        front += with_equal ? value <= pivot : value < pivot;
    }
    return front;
}

/* The median of three, at places that no season of a series lines up with. */
static double choose_pivot(const double *values, size_t count)
{
    double first = values[count * 13 / 97];
    double second = values[count * 47 / 97];
    double third = values[count * 89 / 97];

    return MAX(MIN(first, second), MIN(MAX(first, second), third));
}

/* The ranks count from `values`, and lie in [first, end). */
static void select_between(double *values, size_t first, size_t end, const size_t *ranks, size_t rank_count, int rounds)
{
    for (; rank_count > 0 && end - first > 1; rounds--) {
        if (rounds == 0) {
            ranks_sort(values + first, end - first);
            return;
        }

        double pivot = choose_pivot(values + first, end - first);
        size_t middle = first + partition(values + first, end - first, pivot, false);
        bool all_equal = middle == first;
        size_t below = 0;

        if (all_equal)
            middle = first + partition(values + first, end - first, pivot, true);
        while (below < rank_count && ranks[below] < middle)
            below++;
        if (!all_equal)
            select_between(values, first, middle, ranks, below, rounds - 1);
        first = middle;
        ranks += below;
        rank_count -= below;
    }
}

void ranks_select(double *values, size_t count, const size_t *ranks, size_t rank_count)
{
    select_between(values, 0, count, ranks, rank_count, MOST_ROUNDS);
}
