/* Running sums, from which most statistics follow, for many series at once. NaN is left out of them. */
#ifndef SHORE_PROCESSOR_REDUCE_TALLY_H
#define SHORE_PROCESSOR_REDUCE_TALLY_H

#include <shore/builtin/services.h>

/* As SHORE_VECTORIZED, and for AVX-512 too, whose masks make missing values cheap. A sanitizer leaves no vectors. */
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
#define WIDELY_VECTORIZED __attribute__((target_clones("arch=x86-64-v4", "avx2", "default")))
#else
#define WIDELY_VECTORIZED
#endif

enum {
    CACHE_LINE = 64
};

/* Powers are of the values less one of them, the shift, so that a small spread about a large mean is not lost. */
enum field {
    FIELD_COUNT,
    FIELD_SHIFT,
    FIELD_POWER1,
    FIELD_POWER2,
    FIELD_POWER3,
    FIELD_POWER4,
    FIELD_LEAST,
    FIELD_MOST,
    FIELD_TIME1, /* the sums of the times of the values, of their squares, and of their products with them */
    FIELD_TIME2,
    FIELD_PRODUCT,
    FIELD_ABOVE,
    FIELD_THRESHOLD, /* which the caller sets */
    FIELDS
};

/* Sets of fields. */
#define FIELD_BIT(field) (1U << (field))
enum {
    FIELDS_OF_MEAN = FIELD_BIT(FIELD_COUNT) | FIELD_BIT(FIELD_SHIFT) | FIELD_BIT(FIELD_POWER1),
    FIELDS_OF_SPREAD = FIELDS_OF_MEAN | FIELD_BIT(FIELD_POWER2) | FIELD_BIT(FIELD_LEAST) | FIELD_BIT(FIELD_MOST),
    FIELDS_OF_SHAPE = FIELDS_OF_SPREAD | FIELD_BIT(FIELD_POWER3) | FIELD_BIT(FIELD_POWER4),
    FIELDS_OF_TREND = FIELDS_OF_MEAN | FIELD_BIT(FIELD_TIME1) | FIELD_BIT(FIELD_TIME2) | FIELD_BIT(FIELD_PRODUCT),
    FIELDS_OF_ABOVE = FIELD_BIT(FIELD_COUNT) | FIELD_BIT(FIELD_ABOVE) | FIELD_BIT(FIELD_THRESHOLD),
    ALL_FIELDS = FIELD_BIT(FIELDS) - 1
};

/* Those of one series. */
struct sums {
    double of[FIELDS];
};

/* Those of many, field by field. */
struct tally {
    unsigned kept; /* a set of fields; the others are NULL */
    double *fields[FIELDS];
    double *memory;
};

#define AUTO_TALLY __attribute__((cleanup(tally_clear))) struct tally

/* Values, `rows` of `width` each, and a time for each row. */
struct samples {
    const void *values;
    bool wide; /* float64, or else float32 */
    size_t rows;
    size_t width;
    const double *times; /* only for a tally that keeps them */
};

/* The fields that a tally keeps for the sake of these. */
unsigned tally_fields_for(unsigned wanted);

/* False if memory ran out. */
bool tally_begin(struct tally *tally, unsigned wanted, size_t slots);
void tally_clear(struct tally *tally);

/* Adds each column of the samples to a slot, from `first` on. */
void tally_add(const struct tally *tally, size_t first, const struct samples *samples);

struct sums sums_of_nothing(void);
struct sums tally_get(const struct tally *tally, size_t slot);
void tally_set(const struct tally *tally, size_t slot, const struct sums *sums);

/* Adds other values' sums to a slot. */
void tally_merge(const struct tally *tally, size_t slot, const struct sums *other);

#endif
