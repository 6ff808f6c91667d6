/* What `reduce` can compute. docs/analysis.md has the definitions. */
#include "functions.h"

#include <ctype.h>
#include <math.h>

/* The mean of a power of the shifted values. */
static double raw(const double *sums, enum field field)
{
    return sums[field] / sums[FIELD_COUNT];
}

static double present(const double *sums)
{
    return sums[FIELD_COUNT];
}

static double count_above(const double *sums)
{
    return sums[FIELD_ABOVE];
}

static double sum(const double *sums)
{
    return sums[FIELD_SHIFT] * sums[FIELD_COUNT] + sums[FIELD_POWER1];
}

static double mean(const double *sums)
{
    return sums[FIELD_SHIFT] + raw(sums, FIELD_POWER1);
}

static double least(const double *sums)
{
    return sums[FIELD_LEAST];
}

static double most(const double *sums)
{
    return sums[FIELD_MOST];
}

static double variance(const double *sums)
{
    double value = raw(sums, FIELD_POWER2) - raw(sums, FIELD_POWER1) * raw(sums, FIELD_POWER1);

    return value < 0 ? 0 : value;
}

static double deviation(const double *sums)
{
    return sqrt(variance(sums));
}

static double skewness(const double *sums)
{
    double middle = raw(sums, FIELD_POWER1);
    double third = raw(sums, FIELD_POWER3) - middle * (3 * raw(sums, FIELD_POWER2) - 2 * middle * middle);

    return third / (variance(sums) * deviation(sums));
}

static double kurtosis(const double *sums)
{
    double middle = raw(sums, FIELD_POWER1);
    double fourth = raw(sums, FIELD_POWER4) - middle * (4 * raw(sums, FIELD_POWER3) -
                                                        middle * (6 * raw(sums, FIELD_POWER2) - 3 * middle * middle));

    return fourth / (variance(sums) * variance(sums)) - 3;
}

static double slope(const double *sums)
{
    double time = raw(sums, FIELD_TIME1);
    double spread = raw(sums, FIELD_TIME2) - time * time;

    return sums[FIELD_COUNT] > 1 && spread > 0 ? (raw(sums, FIELD_PRODUCT) - time * raw(sums, FIELD_POWER1)) / spread
                                               : NAN;
}

SHORE_VECTORIZED static double mean_deviation(const double *sums, const double *values, size_t count)
{
    double middle = mean(sums);
    double total = 0;

#pragma omp simd reduction(+ : total)
    for (size_t i = 0; i < count; i++)
        total += isnan(values[i]) ? 0 : fabs(values[i] - middle);
    return total / sums[FIELD_COUNT];
}

SHORE_VECTORIZED static double autocorrelation(const double *sums, const double *values, size_t count)
{
    double middle = mean(sums);
    double total = 0;

#pragma omp simd reduction(+ : total)
    for (size_t i = 1; i < count; i++) {
        double product = (values[i] - middle) * (values[i - 1] - middle);
        total += isnan(product) ? 0 : product;
    }
    return total / (variance(sums) * sums[FIELD_COUNT]);
}

static const struct function functions[] = {
    {"percentile", NULL, UNITS_SAME},
    {"count", NULL, UNITS_COUNT, FIELD_BIT(FIELD_COUNT), present},
    {"count_above", NULL, UNITS_NONE, FIELDS_OF_ABOVE, count_above},
    {"sum", "sum", UNITS_SAME, FIELDS_OF_MEAN, sum},
    {"mean", "mean", UNITS_SAME, FIELDS_OF_MEAN, mean},
    {"min", "minimum", UNITS_SAME, FIELD_BIT(FIELD_COUNT) | FIELD_BIT(FIELD_LEAST), least},
    {"max", "maximum", UNITS_SAME, FIELD_BIT(FIELD_COUNT) | FIELD_BIT(FIELD_MOST), most},
    {"variance", "variance", UNITS_SQUARED, FIELDS_OF_MEAN | FIELD_BIT(FIELD_POWER2), variance},
    {"std", "standard_deviation", UNITS_SAME, FIELDS_OF_MEAN | FIELD_BIT(FIELD_POWER2), deviation},
    {"skewness", NULL, UNITS_NONE, FIELDS_OF_SHAPE, skewness},
    {"kurtosis", NULL, UNITS_NONE, FIELDS_OF_SHAPE, kurtosis},
    {"slope", NULL, UNITS_PER_TIME, FIELDS_OF_TREND, slope},
    {"mean_deviation", NULL, UNITS_SAME, FIELDS_OF_MEAN, .of_series = mean_deviation},
    {"autocorrelation", NULL, UNITS_NONE, FIELDS_OF_SPREAD, .of_series = autocorrelation},
};

double function_apply(const struct function *function, const struct sums *sums, const double *values, size_t count)
{
    if (function->units != UNITS_COUNT && sums->of[FIELD_COUNT] == 0)
        return NAN;
    return function->of_sums ? function->of_sums(sums->of) : function->of_series(sums->of, values, count);
}

/* NULL if it is no number. JSON has no leading zeros, but "p05" does. */
static json_t *parse_percent(const char *digits)
{
    while (*digits == '0' && isdigit((unsigned char)digits[1]))
        digits++;
    return json_loads(digits, JSON_DECODE_ANY, NULL);
}

static shore_status read_statistic(const shore_host *host, const char *name, json_t *q, struct statistic *statistic)
{
    bool numbered = name && *name == 'p' && isdigit((unsigned char)name[1]);
    json_auto_t *percent = numbered ? parse_percent(name + 1) : json_incref(q);

    *statistic = (struct statistic){name, numbered ? functions : NULL, json_number_value(percent) / 100};
    for (size_t i = 0; name && i < SHORE_COUNT(functions); i++)
        statistic->function = strcmp(name, functions[i].name) == 0 ? &functions[i] : statistic->function;
    if (!statistic->function)
        return host->fail(
            SHORE_INVALID,
            "\"fn\" must be sum, count, min, max, mean, std, variance, skewness, kurtosis, slope, "
            "mean_deviation, autocorrelation, count_above, percentile, or one such as p90; or a list of them");
    if (is_percentile(statistic->function) &&
        (!json_is_number(percent) || statistic->quantile < 0 || statistic->quantile > 1))
        return host->fail(SHORE_INVALID, "a percentile needs a %s from 0 to 100", numbered ? "number" : "\"q\"");
    return SHORE_OK;
}

shore_status statistics_read(const shore_host *host, json_t *step, struct statistic *statistics, size_t *count)
{
    json_t *names = json_object_get(step, "fn");
    json_t *q = json_object_get(step, "q");
    bool needs_q = false;

    *count = json_array_size(names) > 0 ? json_array_size(names) : 1;
    if (*count > MOST_STATISTICS)
        return host->fail(SHORE_TOO_LARGE, "\"fn\" has more than %d functions", MOST_STATISTICS);
    for (size_t i = 0; i < *count; i++) {
        shore_status status = read_statistic(
            host, json_string_value(json_is_array(names) ? json_array_get(names, i) : names), q, &statistics[i]);
        if (status != SHORE_OK)
            return status;
        needs_q |= strcmp(statistics[i].name, functions->name) == 0;
    }
    return q && !needs_q ? host->fail(SHORE_INVALID, "\"q\" is only for the function percentile") : SHORE_OK;
}
