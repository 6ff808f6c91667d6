/* Characteristics of values that come a few at a time. Each batch is summed about its own mean, and batches are merged
 * as by Chan, Golub and LeVeque, so a small spread about a large mean loses no digits. */
#include "census.h"

#include <math.h>

/* A batch stays in the nearest cache. Sums have lanes, since the compiler may not reorder them by itself. */
enum {
    BATCH = 1024,
    LANES = 16
};

struct census census_new(shore_datatype datatype, const void *marks, size_t mark_count)
{
    enum kind kind = kind_of(datatype);
    struct census census = {datatype, kind == KIND_COMPLEX ? KIND_REAL : kind};

    if (kind != KIND_COMPLEX && mark_count > 0) {
        census.mark_count = MIN(mark_count, MOST_MARKS);
        numbers_widen(datatype, marks, census.mark_count, census.marks);
    }
    return census;
}

void census_merge(struct census *census, const struct characteristics *more, uint64_t count)
{
    struct characteristics *of = &census->of;
    double share = count > 0 ? (double)count / (double)(census->count + count) : 0;
    double distance = more->mean - of->mean;

    of->missing += more->missing;
    if (count == 0)
        return;
    if (census->count == 0 || number_key(census->kind, more->low) < number_key(census->kind, of->low))
        of->low = more->low;
    if (census->count == 0 || number_key(census->kind, more->high) > number_key(census->kind, of->high))
        of->high = more->high;

    of->squares += more->squares + (census->count > 0 ? distance * distance * (double)census->count * share : 0);
    of->mean = isfinite(distance) ? of->mean + distance * share : of->mean + more->mean;
    census->count += count;
}

SHORE_VECTORIZED static bool has_nan(const number *values, size_t count)
{
    int64_t found = 0;

    for (size_t i = 0; i < count; i++)
        found |= values[i].real != values[i].real;
    return found != 0;
}

/* Closes up the values that are not missing, and returns their count. */
static size_t drop_missing(const struct census *census, number *values, size_t count)
{
    bool real = census->kind == KIND_REAL;
    size_t kept = 0;

    if (census->mark_count == 0 && !(real && has_nan(values, count)))
        return count;
    for (size_t i = 0; i < count; i++) {
        number value = values[i];
        bool missing = real && isnan(value.real);

        for (const number *mark = census->marks; mark < census->marks + census->mark_count; mark++)
            missing |= real ? value.real == mark->real : value.whole == mark->whole;
        values[kept] = value;
        kept += !missing;
    }
    return kept;
}

/* By their keys, less the sign bit, since more processors compare signed vectors than unsigned ones. */
SHORE_VECTORIZED static void find_bounds(enum kind kind, const number *values, size_t count, struct characteristics *of)
{
    uint64_t flipped = kind == KIND_UNSIGNED ? SIGN_BIT : 0;
    uint64_t mirrored = kind == KIND_REAL ? ~SIGN_BIT : 0;
    int64_t low = INT64_MAX;
    int64_t high = INT64_MIN;

    for (size_t i = 0; i < count; i++) {
        int64_t key = (int64_t)(values[i].natural ^ flipped ^ (values[i].whole < 0 ? mirrored : 0));
        low = MIN(low, key);
        high = MAX(high, key);
    }
    of->low = number_of_key(kind, (uint64_t)low ^ SIGN_BIT);
    of->high = number_of_key(kind, (uint64_t)high ^ SIGN_BIT);
}

/* Of the distances from `origin`, or of their squares. */
SHORE_VECTORIZED static double sum(const number *values, size_t count, double origin, bool squared)
{
    double lanes[LANES] = {0};
    double total = 0;
    size_t i = 0;

    for (; i + LANES <= count; i += LANES) {
        for (size_t lane = 0; lane < LANES; lane++) {
            double distance = values[i + lane].real - origin;
            lanes[lane] += squared ? distance * distance : distance;
        }
    }
    for (; i < count; i++)
        total += (values[i].real - origin) * (squared ? values[i].real - origin : 1);
    for (size_t lane = 0; lane < LANES; lane++)
        total += lanes[lane];
    return total;
}

static void add_batch(struct census *census, const void *elements, size_t count)
{
    number values[2 * BATCH];

    numbers_widen(census->datatype, elements, count, values);
    for (size_t i = 0; kind_of(census->datatype) == KIND_COMPLEX && i < count; i++)
        values[i].real = hypot(values[2 * i].real, values[2 * i + 1].real);

    size_t present = drop_missing(census, values, count);
    struct characteristics batch = {.missing = count - present};
    find_bounds(census->kind, values, present, &batch);
    for (size_t i = 0; census->kind != KIND_REAL && i < present; i++)
        values[i].real = number_real(census->kind, values[i]);

    batch.mean = sum(values, present, 0, false) / (double)MAX(present, 1);
    batch.squares = sum(values, present, batch.mean, true);
    census_merge(census, &batch, present);
}

void census_add(struct census *census, const void *elements, uint64_t count)
{
    size_t size = shore_datatype_size(census->datatype);

    for (uint64_t done = 0; done < count; done += BATCH)
        add_batch(census, (const char *)elements + done * size, MIN(count - done, BATCH));
}
