/* What `reduce` can compute. */
#ifndef SHORE_PROCESSOR_REDUCE_FUNCTIONS_H
#define SHORE_PROCESSOR_REDUCE_FUNCTIONS_H

#include "tally.h"

enum {
    MOST_STATISTICS = 128
};

enum units {
    UNITS_SAME,
    UNITS_SQUARED,
    UNITS_PER_TIME,
    UNITS_NONE,
    UNITS_COUNT
};

/* It has `of_sums` or `of_series`, unless it is the percentile. */
struct function {
    const char *name;
    const char *method; /* in CF's `cell_methods`; or NULL */
    enum units units;
    unsigned fields;
    double (*of_sums)(const double *sums);
    double (*of_series)(const double *sums, const double *values, size_t count); /* which may have NaN */
};

struct statistic {
    const char *name;
    const struct function *function;
    double quantile; /* from 0 to 1 */
};

/* Reads a step's `fn` and `q`, into room for MOST_STATISTICS. */
shore_status statistics_read(const shore_host *host, json_t *step, struct statistic *statistics, size_t *count);

/* NaN if there were no values, unless it counts them. `values` is NULL unless the function needs the series. */
double function_apply(const struct function *function, const struct sums *sums, const double *values, size_t count);

static inline bool is_percentile(const struct function *function)
{
    return !function->of_sums && !function->of_series;
}

#endif
