/* Exact quantiles of a series. */
#ifndef SHORE_PROCESSOR_REDUCE_QUANTILES_H
#define SHORE_PROCESSOR_REDUCE_QUANTILES_H

#include "functions.h"

/* Sets the outputs of those statistics that are percentiles. NaN is left out. The values are overwritten. */
void quantiles_find(double *values, size_t count, const struct statistic *statistics, size_t statistic_count,
                    double *outputs);

#endif
