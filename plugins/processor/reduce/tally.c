/* Running sums for many series at once.
 *
 * One loop is compiled for each usual set of fields and each width of values. It adds a few rows to each column, so
 * that the sums are loaded once for them all. A single series is dealt into lanes, which are then its columns. */
#include "tally.h"

#include <math.h>
#include <sys/param.h>

#define INLINED static inline __attribute__((always_inline))

enum {
    ROWS_AT_ONCE = 8,
    STRIP = 512, /* columns, whose sums stay in the nearest cache */
    LANES = 16
};

/* What a loop is compiled for. */
struct variant {
    unsigned kept;
    bool wide;
    bool in_lanes; /* each value has a time of its own */
    bool complete; /* none is missing */
};

/* Columns of samples, and their sums. */
struct strip {
    double *fields[FIELDS];
    const void *values;
    const double *times;
    size_t stride;
    size_t width;
    size_t rows;
};

struct sums sums_of_nothing(void)
{
    return (struct sums){{[FIELD_LEAST] = INFINITY, [FIELD_MOST] = -INFINITY}};
}

INLINED double value_at(const void *values, bool wide, size_t index)
{
    return wide ? ((const double *)values)[index] : ((const float *)values)[index];
}

/* Fields that are not kept are never stored, so the compiler drops their part. */
INLINED void add_value(double *sums, double value, bool present, double time)
{
    double shifted = present ? value - sums[FIELD_SHIFT] : 0;
    double square = shifted * shifted;
    double own_time = present ? time : 0;

    sums[FIELD_COUNT] += present ? 1 : 0;
    sums[FIELD_POWER1] += shifted;
    sums[FIELD_POWER2] += square;
    sums[FIELD_POWER3] += square * shifted;
    sums[FIELD_POWER4] += square * square;
    sums[FIELD_LEAST] = value < sums[FIELD_LEAST] ? value : sums[FIELD_LEAST];
    sums[FIELD_MOST] = value > sums[FIELD_MOST] ? value : sums[FIELD_MOST];
    sums[FIELD_TIME1] += own_time;
    sums[FIELD_TIME2] += own_time * own_time;
    sums[FIELD_PRODUCT] += own_time * shifted;
    sums[FIELD_ABOVE] += value > sums[FIELD_THRESHOLD] ? 1 : 0;
}

INLINED void add_rows(struct variant variant, const struct strip *given, size_t first, size_t rows)
{
    const struct strip strip = *given;
    bool timed = variant.kept & FIELD_BIT(FIELD_PRODUCT);

#pragma GCC ivdep
    for (size_t column = 0; column < strip.width; column++) {
        double sums[FIELDS];

#pragma GCC unroll 16
        for (int field = 0; field < FIELDS; field++)
            sums[field] = (variant.kept & FIELD_BIT(field)) ? strip.fields[field][column] : 0;
#pragma GCC unroll 8
        for (size_t row = 0; row < rows; row++) {
            size_t index = (first + row) * strip.stride + column;
            double value = value_at(strip.values, variant.wide, index);

            add_value(sums, value, variant.complete || !isnan(value),
                      timed ? strip.times[variant.in_lanes ? index : first + row] : 0);
        }
#pragma GCC unroll 16
        for (int field = 0; field < FIELDS; field++) {
            if (variant.kept & FIELD_BIT(field) && field != FIELD_SHIFT && field != FIELD_THRESHOLD)
                strip.fields[field][column] = sums[field];
        }
    }
}

INLINED bool rows_are_complete(struct variant variant, const struct strip *strip, size_t first)
{
    int missing = 0;

    for (size_t row = first; row < first + ROWS_AT_ONCE; row++) {
        for (size_t index = row * strip->stride; index < row * strip->stride + strip->width; index++)
            missing |= variant.wide ? isnan(((const double *)strip->values)[index])
                                    : isnan(((const float *)strip->values)[index]);
    }
    return !missing;
}

/* Where no value is missing, all columns gain the same count and sums of times, which is half the work of a slope. */
INLINED void add_complete_rows(struct variant variant, const struct strip *strip, size_t first)
{
    const enum field alike[] = {FIELD_COUNT, FIELD_TIME1, FIELD_TIME2};
    struct sums gain = {0};

    for (size_t row = first; row < first + ROWS_AT_ONCE; row++)
        add_value(gain.of, 0, true, strip->times[row]);
#pragma GCC unroll 3
    for (size_t i = 0; i < SHORE_COUNT(alike); i++) {
        variant.kept &= ~FIELD_BIT(alike[i]);
        for (size_t column = 0; column < strip->width; column++)
            strip->fields[alike[i]][column] += gain.of[alike[i]];
    }
    variant.complete = true;
    add_rows(variant, strip, first, ROWS_AT_ONCE);
}

/* The greatest float32 that is not above a number. A float32 exceeds the one just if it exceeds the other. */
INLINED float round_down(double number)
{
    union {
        float value;
        int32_t bits;
    } nearest = {(float)number};

    nearest.bits -= nearest.value > number ? (nearest.bits < 0 ? -1 : 1) : 0;
    return nearest.value;
}

/* Counting needs no float64, so twice as many values fit in a vector. */
INLINED void count_narrow_rows(const struct strip *given, size_t first)
{
    const struct strip strip = *given;
    const float *values = (const float *)strip.values + first * strip.stride;

#pragma GCC ivdep
    for (size_t column = 0; column < strip.width; column++) {
        float threshold = round_down(strip.fields[FIELD_THRESHOLD][column]);
        int32_t present = 0;
        int32_t above = 0;

#pragma GCC unroll 8
        for (size_t row = 0; row < ROWS_AT_ONCE; row++) {
            present += !isnan(values[row * strip.stride + column]);
            above += values[row * strip.stride + column] > threshold;
        }
        strip.fields[FIELD_COUNT][column] += present;
        strip.fields[FIELD_ABOVE][column] += above;
    }
}

/* A column that has no values yet takes a finite one as its shift. */
INLINED void choose_shifts(struct variant variant, const struct strip *strip)
{
    const double *restrict counts = strip->fields[FIELD_COUNT];
    double *restrict shifts = strip->fields[FIELD_SHIFT];
    size_t empty = 0;

    for (size_t column = 0; column < strip->width; column++)
        empty += counts[column] == 0;
    for (size_t row = 0; empty > 0 && row < strip->rows; row++) {
        for (size_t column = 0; column < strip->width; column++) {
            double value = value_at(strip->values, variant.wide, row * strip->stride + column);
            shifts[column] = ((counts[column] == 0) & (fabs(value) < INFINITY)) ? value : shifts[column];
        }
    }
}

INLINED void add_strip_as(struct variant variant, const struct strip *strip)
{
    size_t row = 0;

    if (variant.kept & FIELD_BIT(FIELD_SHIFT) && !variant.in_lanes)
        choose_shifts(variant, strip);
    for (; row + ROWS_AT_ONCE <= strip->rows; row += ROWS_AT_ONCE) {
        if (variant.kept == FIELDS_OF_TREND && !variant.in_lanes && rows_are_complete(variant, strip, row))
            add_complete_rows(variant, strip, row);
        else if (variant.kept == FIELDS_OF_ABOVE && !variant.wide)
            count_narrow_rows(strip, row);
        else
            add_rows(variant, strip, row, ROWS_AT_ONCE);
    }
    for (; row < strip->rows; row++)
        add_rows(variant, strip, row, 1);
}

/* All lanes have the slot's shift and threshold, so their sums simply add up. */
INLINED void add_lanes_as(struct variant variant, const struct strip *series)
{
    struct strip strip = {.values = series->values, series->times, LANES, LANES, series->rows / LANES};
    const struct sums nothing = sums_of_nothing();
    double lanes[FIELDS][LANES];

    for (int field = 0; field < FIELDS; field++) {
        bool shared = field == FIELD_SHIFT || field == FIELD_THRESHOLD;

        strip.fields[field] = lanes[field];
        for (int lane = 0; variant.kept & FIELD_BIT(field) && lane < LANES; lane++)
            lanes[field][lane] = shared || lane == 0 ? *series->fields[field] : nothing.of[field];
    }
    add_strip_as(variant, &strip);
    strip.width = series->rows % LANES;
    add_rows(variant, &strip, strip.rows, 1);

#pragma GCC unroll 16
    for (int field = 0; field < FIELDS; field++) {
        if (!(variant.kept & FIELD_BIT(field)) || field == FIELD_SHIFT || field == FIELD_THRESHOLD)
            continue;

        double total = lanes[field][0];
        for (int lane = 1; lane < LANES; lane++) {
            double own = lanes[field][lane];
            total = field == FIELD_LEAST ? MIN(own, total) : field == FIELD_MOST ? MAX(own, total) : total + own;
        }
        *series->fields[field] = total;
    }
}

INLINED void add_as(unsigned kept, bool wide, const struct strip *strip)
{
    if (strip->stride > 1) {
        add_strip_as((struct variant){kept, wide, false}, strip);
        return;
    }

    for (size_t row = 0; kept & FIELD_BIT(FIELD_SHIFT) && *strip->fields[FIELD_COUNT] == 0 && row < strip->rows;
         row++) {
        if (isfinite(value_at(strip->values, wide, row))) {
            *strip->fields[FIELD_SHIFT] = value_at(strip->values, wide, row);
            break;
        }
    }
    add_lanes_as((struct variant){kept, wide, true}, strip);
}

#define DEFINE_ADDER(name, kept, targets)                          \
    targets static void name(bool wide, const struct strip *strip) \
    {                                                              \
        if (wide)                                                  \
            add_as(kept, true, strip);                             \
        else                                                       \
            add_as(kept, false, strip);                            \
    }

DEFINE_ADDER(add_above, FIELDS_OF_ABOVE, WIDELY_VECTORIZED)
DEFINE_ADDER(add_spread, FIELDS_OF_SPREAD, WIDELY_VECTORIZED)
DEFINE_ADDER(add_trend, FIELDS_OF_TREND, WIDELY_VECTORIZED)
DEFINE_ADDER(add_shape, FIELDS_OF_SHAPE, WIDELY_VECTORIZED)
DEFINE_ADDER(add_all, ALL_FIELDS, ) /* for rare lists, and the slowest to compile */

static const struct adder {
    unsigned kept;
    void (*add)(bool wide, const struct strip *strip);
} adders[] = {
    {FIELDS_OF_ABOVE, add_above}, {FIELDS_OF_SPREAD, add_spread}, {FIELDS_OF_TREND, add_trend},
    {FIELDS_OF_SHAPE, add_shape}, {ALL_FIELDS, add_all},
};

static const struct adder *adder_for(unsigned wanted)
{
    const struct adder *adder = adders;

    while (wanted & ~adder->kept)
        adder++;
    return adder;
}

unsigned tally_fields_for(unsigned wanted)
{
    return adder_for(wanted)->kept;
}

bool tally_begin(struct tally *tally, unsigned wanted, size_t slots)
{
    const struct sums nothing = sums_of_nothing();
    unsigned kept = tally_fields_for(wanted);

    /* An odd number of lines apart, the fields of a slot do not compete for one set of a cache. */
    size_t size = (howmany(slots * sizeof(double), CACHE_LINE) | 1) * CACHE_LINE;
    double *next = aligned_alloc(CACHE_LINE, (size_t)__builtin_popcount(kept) * size);

    *tally = (struct tally){kept, .memory = next};
    for (int field = 0; next && field < FIELDS; field++) {
        if (!(kept & FIELD_BIT(field)))
            continue;
        tally->fields[field] = next;
        for (size_t slot = 0; slot < slots; slot++)
            next[slot] = nothing.of[field];
        next += size / sizeof *next;
    }
    return tally->memory;
}

void tally_clear(struct tally *tally)
{
    free(tally->memory);
}

void tally_add(const struct tally *tally, size_t first, const struct samples *samples)
{
    const struct adder *adder = adder_for(tally->kept);
    size_t size = samples->wide ? sizeof(double) : sizeof(float);

    for (size_t column = 0; column < samples->width; column += STRIP) {
        struct strip strip = {.values = (const char *)samples->values + column * size,
                              samples->times,
                              samples->width,
                              MIN(samples->width - column, STRIP),
                              samples->rows};

        for (int field = 0; field < FIELDS; field++)
            strip.fields[field] = tally->fields[field] ? tally->fields[field] + first + column : NULL;
        adder->add(samples->wide, &strip);
    }
}

struct sums tally_get(const struct tally *tally, size_t slot)
{
    const struct sums nothing = sums_of_nothing();
    struct sums sums;

#pragma GCC unroll 16
    for (int field = 0; field < FIELDS; field++)
        sums.of[field] = tally->fields[field] ? tally->fields[field][slot] : nothing.of[field];
    return sums;
}

void tally_set(const struct tally *tally, size_t slot, const struct sums *sums)
{
    for (int field = 0; field < FIELDS; field++) {
        if (tally->fields[field])
            tally->fields[field][slot] = sums->of[field];
    }
}

/* The other's powers are moved to this shift by the binomial theorem. */
void tally_merge(const struct tally *tally, size_t slot, const struct sums *other)
{
    struct sums merged = tally_get(tally, slot);
    double *sums = merged.of;
    const double *more = other->of;
    double count = more[FIELD_COUNT];

    if (sums[FIELD_COUNT] == 0)
        sums[FIELD_SHIFT] = more[FIELD_SHIFT];
    double move = count > 0 ? more[FIELD_SHIFT] - sums[FIELD_SHIFT] : 0;
    double first = more[FIELD_POWER1];

    sums[FIELD_COUNT] += count;
    sums[FIELD_POWER1] += first + move * count;
    sums[FIELD_POWER2] += more[FIELD_POWER2] + move * (2 * first + move * count);
    sums[FIELD_POWER3] += more[FIELD_POWER3] + move * (3 * more[FIELD_POWER2] + move * (3 * first + move * count));
    sums[FIELD_POWER4] +=
        more[FIELD_POWER4] +
        move * (4 * more[FIELD_POWER3] + move * (6 * more[FIELD_POWER2] + move * (4 * first + move * count)));
    sums[FIELD_LEAST] = MIN(sums[FIELD_LEAST], more[FIELD_LEAST]);
    sums[FIELD_MOST] = MAX(sums[FIELD_MOST], more[FIELD_MOST]);
    sums[FIELD_TIME1] += more[FIELD_TIME1];
    sums[FIELD_TIME2] += more[FIELD_TIME2];
    sums[FIELD_PRODUCT] += more[FIELD_PRODUCT] + move * more[FIELD_TIME1];
    sums[FIELD_ABOVE] += more[FIELD_ABOVE];
    tally_set(tally, slot, &merged);
}
