/* Finds order statistics without sorting. No value may be NaN. */
#ifndef SHORE_PROCESSOR_REDUCE_RANKS_H
#define SHORE_PROCESSOR_REDUCE_RANKS_H

#include <stddef.h>

/* Where a quantile lies among sorted values: between two, which may be the same. */
struct position {
    size_t ranks[2];
    double fraction;
};

/* There must be a value. */
struct position position_of(double quantile, size_t count);

/* Linear, as NumPy's default is. */
double position_interpolate(const struct position *position, double lower, double upper);

/* Reorders values so that those at the ranks, which rise or repeat, are the ones that sorting would put there. */
void ranks_select(double *values, size_t count, const size_t *ranks, size_t rank_count);

void ranks_sort(double *values, size_t count);

/* Closes up the values that are not NaN, and returns their number. */
size_t ranks_drop_missing(double *values, size_t count);

#endif
