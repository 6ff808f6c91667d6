/* The codec ISABELA (Lakshminarasimhan and others, 2011), with a pointwise relative tolerance.
 *
 * Each window of values is sorted, which makes a smooth curve of any data. What is stored is the permutation, the
 * control points of a cubic B-spline along that curve, and the quantised error of the spline at each value. The control
 * points lie on the curve itself, as in Schoenberg's approximation, so the spline rises as the curve does.
 *
 * Values are quantised to levels. The bits of a float rise about as its logarithm does, so a fixed step in them is a
 * relative one, and takes no function whose result could differ between hosts.
 */
#include <float.h>
#include <math.h>
#include <sys/param.h>

#include "../common/lossy.h"
#include "../common/zstd_packer.h"

enum {
    WINDOW = 256, /* so that a place in it is one byte */
    KNOT_SPACING = 32,
    CONTROL_POINTS = WINDOW / KNOT_SPACING + 1,
    LEAST_STEP = 1024, /* which leaves room for a place below a level */
    LONGEST_NUMBER = 10,
    DIGIT_BITS = 7,
    MORE_DIGITS = 1 << DIGIT_BITS
};

#define LARGEST_BITS UINT64_C(0x7fefffffffffffff)

/* The differences between successive numbers, in as few bytes as each needs. */
struct differences {
    uint8_t *bytes;
    uint32_t size;
    uint32_t read;
};

struct coder {
    uint64_t step;
    uint8_t *places; /* of the sorted values, each less the one before: in smooth data they are neighbours */
    struct differences controls;
    struct differences errors;
};

static void end_coder(struct coder *coder)
{
    free(coder->places);
    free(coder->controls.bytes);
    free(coder->errors.bytes);
}

static bool begin_coder(struct coder *coder, struct tape *tape, size_t count, double tolerance)
{
    *coder = (struct coder){
        .step = MAX((uint64_t)(2 * tolerance / DBL_EPSILON), LEAST_STEP),
        .places = tape_allocate(tape, count, 1),
        .controls.bytes = tape_allocate(tape, count + CONTROL_POINTS, LONGEST_NUMBER),
        .errors.bytes = tape_allocate(tape, count + CONTROL_POINTS, LONGEST_NUMBER),
    };
    return coder->places && coder->controls.bytes && coder->errors.bytes;
}

static int64_t level_of(const struct coder *coder, double value)
{
    uint64_t bits;

    memcpy(&bits, &(double){fabs(value)}, sizeof bits);
    int64_t level = (int64_t)((MIN(bits, LARGEST_BITS) + coder->step / 2) / coder->step);
    return value < 0 ? -level : level;
}

/* Levels are summed without sign, so that they may wrap round. */
static double value_of(const struct coder *coder, uint64_t level)
{
    bool negative = (int64_t)level < 0;
    uint64_t bits = (negative ? -level : level) * coder->step;
    double value;

    memcpy(&value, &(uint64_t){MIN(bits, LARGEST_BITS)}, sizeof value);
    return negative ? -value : value;
}

/* The lowest bit takes the sign. */
static void put_number(struct differences *differences, uint64_t *last, uint64_t number)
{
    uint64_t difference = number - *last;
    uint64_t folded = (int64_t)difference < 0 ? ~(difference << 1) : difference << 1;

    for (; folded >= MORE_DIGITS; folded >>= DIGIT_BITS)
        differences->bytes[differences->size++] = (uint8_t)(folded | MORE_DIGITS);
    differences->bytes[differences->size++] = (uint8_t)folded;
    *last = number;
}

static uint64_t get_number(struct differences *differences, uint64_t *last)
{
    uint64_t folded = 0;
    uint8_t byte = MORE_DIGITS;

    for (int digit = 0; byte >= MORE_DIGITS && digit < LONGEST_NUMBER; digit++) {
        byte = differences->bytes[differences->read++];
        folded |= (uint64_t)(byte % MORE_DIGITS) << digit * DIGIT_BITS;
    }
    return *last += folded & 1 ? ~(folded >> 1) : folded >> 1;
}

static size_t count_controls(size_t count)
{
    return howmany(count, KNOT_SPACING) + 1;
}

/* The level of the uniform cubic B-spline at a rank. Its first and last control points count twice. */
static uint64_t fit(const struct coder *coder, const double *controls, size_t count, size_t rank)
{
    size_t knot = rank / KNOT_SPACING;
    double t = (double)(rank % KNOT_SPACING) / KNOT_SPACING;
    double s = 1 - t;

    double sum = s * s * s / 6 * controls[knot > 0 ? knot - 1 : 0];
    sum += (3 * t * t * (t - 2) + 4) / 6 * controls[knot];
    sum += (3 * s * s * (s - 2) + 4) / 6 * controls[knot + 1];
    sum += t * t * t / 6 * controls[MIN(knot + 2, count_controls(count) - 1)];
    return (uint64_t)level_of(coder, sum);
}

static int compare_signed(const void *one, const void *other)
{
    int64_t first = *(const int64_t *)one;
    int64_t second = *(const int64_t *)other;

    return (first > second) - (first < second);
}

static void encode_window(struct coder *coder, const double *values, size_t count, uint8_t *steps)
{
    double controls[CONTROL_POINTS] = {0};
    int64_t keys[WINDOW];
    uint64_t levels[WINDOW];
    uint64_t last = 0;

    for (size_t i = 0; i < count; i++)
        keys[i] = level_of(coder, values[i]) * WINDOW + (int64_t)i;
    qsort(keys, count, sizeof *keys, compare_signed);
    for (size_t rank = 0; rank < count; rank++) {
        steps[rank] = (uint8_t)((uint8_t)keys[rank] - (rank > 0 ? (uint8_t)keys[rank - 1] : 0));
        levels[rank] = (uint64_t)((keys[rank] - (uint8_t)keys[rank]) / WINDOW);
    }

    for (size_t i = 0; i < count_controls(count); i++) {
        put_number(&coder->controls, &last, levels[MIN(i * KNOT_SPACING, count - 1)]);
        controls[i] = value_of(coder, last);
    }
    last = 0;
    for (size_t rank = 0; rank < count; rank++)
        put_number(&coder->errors, &last, levels[rank] - fit(coder, controls, count, rank));
}

static void decode_window(struct coder *coder, double *values, size_t count, const uint8_t *steps)
{
    uint8_t place = 0;
    double controls[CONTROL_POINTS] = {0};
    uint64_t last = 0;

    for (size_t i = 0; i < count_controls(count); i++)
        controls[i] = value_of(coder, get_number(&coder->controls, &last));
    last = 0;
    for (size_t rank = 0; rank < count; rank++) {
        place += steps[rank];
        values[MIN(place, count - 1)] =
            value_of(coder, fit(coder, controls, count, rank) + get_number(&coder->errors, &last));
    }
}

static void encode_values(struct tape *tape, const shore_block *values, double tolerance)
{
    __attribute__((cleanup(end_coder))) struct coder coder;

    if (!begin_coder(&coder, tape, values->count, tolerance))
        return;
    for (size_t first = 0; first < values->count; first += WINDOW)
        encode_window(&coder, (double *)values->data + first, MIN(WINDOW, values->count - first), coder.places + first);

    tape_put(tape, &coder.controls.size, sizeof coder.controls.size);
    tape_put(tape, &coder.errors.size, sizeof coder.errors.size);
    tape_put_elements(tape, SHORE_UINT8, coder.places, values->count);
    tape_put_elements(tape, SHORE_UINT8, coder.controls.bytes, coder.controls.size);
    tape_put_elements(tape, SHORE_UINT8, coder.errors.bytes, coder.errors.size);
}

static void decode_values(struct tape *tape, const shore_block *values, double tolerance)
{
    __attribute__((cleanup(end_coder))) struct coder coder;

    if (!begin_coder(&coder, tape, values->count, tolerance))
        return;
    tape_get(tape, &coder.controls.size, sizeof coder.controls.size);
    tape_get(tape, &coder.errors.size, sizeof coder.errors.size);
    tape->ended |= MAX(coder.controls.size, coder.errors.size) > (values->count + CONTROL_POINTS) * LONGEST_NUMBER;
    tape_get_elements(tape, SHORE_UINT8, coder.places, values->count);
    tape_get_elements(tape, SHORE_UINT8, coder.controls.bytes, coder.controls.size);
    tape_get_elements(tape, SHORE_UINT8, coder.errors.bytes, coder.errors.size);

    for (size_t first = 0; tape_ok(tape) && first < values->count; first += WINDOW)
        decode_window(&coder, (double *)values->data + first, MIN(WINDOW, values->count - first), coder.places + first);
}

const struct method lossy_method = {true, encode_values, decode_values};

SHORE_EXPORT const shore_processor shore_plugin_descriptor = {
    .plugin = {SHORE_PLUGIN(processor, "isabela"), .open = zstd_open, .close = zstd_close},
    .keys = (const char *[]){"tolerance", NULL},
    .check = lossy_check,
    .encode = lossy_encode,
    .decode = lossy_decode,
    .lossy = true,
};
