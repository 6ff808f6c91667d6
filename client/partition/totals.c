/* Adds up what the fragments of an object answer to a query. */
#include "totals.h"

#include <math.h>

static int add_count(json_t *sum, json_t *part, const char *key)
{
    uint64_t total = count_of(sum, key) + count_of(part, key);

    return json_object_get(part, key) ? json_object_set_new(sum, key, json_integer((json_int_t)total)) : 0;
}

/* The list stays in falling order of raw bytes. */
static int add_encoding(json_t *encodings, json_t *added)
{
    static const char *const sizes[] = {"raw_bytes", "stored_bytes", "index_bytes", "statistics_bytes"};
    int failed = 0;
    size_t index;
    json_t *known;

    json_array_foreach(encodings, index, known) {
        if (json_equal(json_object_get(known, "steps"), json_object_get(added, "steps")) &&
            json_equal(json_object_get(known, "lossy"), json_object_get(added, "lossy"))) {
            for (size_t i = 0; i < SHORE_COUNT(sizes); i++)
                failed |= add_count(added, known, sizes[i]);
            json_array_remove(encodings, index);
            break;
        }
    }

    json_array_foreach(encodings, index, known) {
        if (count_of(known, "raw_bytes") < count_of(added, "raw_bytes"))
            break;
    }
    return failed | json_array_insert(encodings, index, added);
}

int totals_add_storage(json_t *column, json_t *part)
{
    json_t *backends = json_object_get(part, "backends");
    const char *name;
    size_t index;
    json_t *value;

    if (!column)
        return 0;
    int failed = add_count(column, part, "stored_bytes") | add_count(column, part, "extents");
    json_object_foreach(backends, name, value)
        failed |= add_count(json_object_get(column, "backends"), backends, name);

    if (json_object_get(part, "encodings") && !json_object_get(column, "encodings"))
        failed |= json_object_set_new(column, "encodings", json_array());
    json_array_foreach(json_object_get(part, "encodings"), index, value)
        failed |= add_encoding(json_object_get(column, "encodings"), value);
    return failed;
}

/* A long double holds every 64-bit integer. What JSON has no number for comes as text. */
static long double figure(json_t *statistics, const char *key)
{
    json_t *value = json_object_get(statistics, key);

    if (json_is_string(value))
        return strtold(json_string_value(value), NULL);
    return json_is_integer(value) ? (long double)json_integer_value(value) : json_real_value(value);
}

static int set_figure(json_t *statistics, const char *key, double value)
{
    const char *name = isnan(value) ? "NaN" : value < 0 ? "-Infinity" : "Infinity";

    return json_object_set_new(statistics, key, isfinite(value) ? json_real(value) : json_string(name));
}

/* Of two sets of values, neither of them empty. */
static int merge_figures(json_t *sum, json_t *part)
{
    long double share = figure(part, "count") / (figure(sum, "count") + figure(part, "count"));
    long double distance = figure(part, "mean") - figure(sum, "mean");
    long double mean = (1 - share) * figure(sum, "mean") + share * figure(part, "mean");
    long double variance = (1 - share) * figure(sum, "std") * figure(sum, "std") +
                           share * figure(part, "std") * figure(part, "std") +
                           share * (1 - share) * distance * distance;

    int failed = set_figure(sum, "mean", (double)mean) | set_figure(sum, "std", (double)sqrtl(variance));
    if (figure(part, "min") < figure(sum, "min"))
        failed |= json_object_set(sum, "min", json_object_get(part, "min"));
    if (figure(part, "max") > figure(sum, "max"))
        failed |= json_object_set(sum, "max", json_object_get(part, "max"));
    return failed;
}

int totals_add_selection(json_t *sum, json_t *part)
{
    json_t *known = json_object_get(sum, "statistics");
    json_t *more = json_object_get(part, "statistics");

    int failed = add_count(sum, part, "count") | add_count(sum, part, "bytes_read");
    if (!more)
        return failed;
    if (count_of(known, "count") > 0 && count_of(more, "count") > 0)
        failed |= merge_figures(known, more);
    if (count_of(known, "count") > 0)
        return failed | add_count(known, more, "count") | add_count(known, more, "missing");
    failed |= add_count(more, known, "missing");
    return failed | json_object_set(sum, "statistics", more);
}
