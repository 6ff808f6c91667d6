/* Bounds that one operand must keep for an expression to hold. */
#include "screen.h"

#include <math.h>
#include <sys/param.h>

#include "judge.h"

/* A bound that the type cannot hold becomes the nearest that it can, which lets no fewer values pass. */
#define PASS_OVER(name, type, mask, field, least, most)                                                        \
    SHORE_VECTORIZED static size_t name(const void *values, size_t first, size_t end, number low, number high) \
    {                                                                                                          \
        type from = (type)MIN(MAX(low.field, least), most);                                                    \
        type to = (type)MIN(MAX(high.field, least), most);                                                     \
                                                                                                               \
        for (; first + SCREEN_GROUP <= end; first += SCREEN_GROUP) {                                           \
            const type *group = (const type *)values + first;                                                  \
            mask any = 0;                                                                                      \
                                                                                                               \
            _Pragma("GCC unroll 1") for (size_t i = 0; i < SCREEN_GROUP; i++) any |=                           \
                (mask)((group[i] >= from) & (group[i] <= to));                                                 \
            if (any)                                                                                           \
                break;                                                                                         \
        }                                                                                                      \
        return first;                                                                                          \
    }

PASS_OVER(pass_over_int16, int16_t, uint16_t, whole, INT16_MIN, INT16_MAX)
PASS_OVER(pass_over_int32, int32_t, uint32_t, whole, INT32_MIN, INT32_MAX)
PASS_OVER(pass_over_uint32, uint32_t, uint32_t, whole, 0, UINT32_MAX)
PASS_OVER(pass_over_int64, int64_t, uint64_t, whole, INT64_MIN, INT64_MAX)
PASS_OVER(pass_over_float32, float, uint32_t, real, -INFINITY, INFINITY)
PASS_OVER(pass_over_float64, double, uint64_t, real, -INFINITY, INFINITY)

/* Bisects for the key nearest to `end` that has only failing values between `start` and itself. */
static uint64_t advance(const struct node *node, enum kind kind, uint64_t start, uint64_t end)
{
    uint64_t reached = start;

    for (uint64_t step = SIGN_BIT; step > 0; step /= 2) {
        uint64_t tried = start < end ? reached + step : reached - step;

        if (step <= MAX(reached, end) - MIN(reached, end) &&
            judge(node, number_of_key(kind, MIN(start, tried)), number_of_key(kind, MAX(start, tried))) == ALL_FAIL)
            reached = tried;
    }
    return reached;
}

/* Of several conditions that must all hold, the one that leaves the fewest keys. */
static void narrow(const struct expression *expression, const struct node *node, struct screen *screen, uint64_t *width)
{
    static size_t (*const by_datatype[SHORE_BYTES + 1])(const void *, size_t, size_t, number, number) = {
        [SHORE_INT16] = pass_over_int16, [SHORE_INT32] = pass_over_int32,     [SHORE_UINT32] = pass_over_uint32,
        [SHORE_INT64] = pass_over_int64, [SHORE_FLOAT32] = pass_over_float32, [SHORE_FLOAT64] = pass_over_float64,
    };
    const struct node *subject = subject_of(node);
    const number nan = {.real = NAN};

    for (size_t i = 0; !subject && node->logic == LOGIC_AND && i < SHORE_COUNT(node->arguments); i++)
        narrow(expression, node->arguments[i], screen, width);
    if (!subject || (subject->kind == KIND_REAL && judge(node, nan, nan) != ALL_FAIL))
        return;

    enum kind kind = subject->kind;
    uint64_t lowest = kind == KIND_REAL ? number_key(kind, (number){.real = -INFINITY}) : 0;
    uint64_t highest = kind == KIND_REAL ? number_key(kind, (number){.real = INFINITY}) : UINT64_MAX;
    uint64_t low = advance(node, kind, lowest, highest);
    uint64_t high = advance(node, kind, highest, low);
    shore_datatype datatype = expression->operands[subject->operand].layout.datatype;

    if (by_datatype[datatype] && high - low < MIN(*width, highest - lowest)) {
        /* Those two have failed, unless they are the very ends. */
        *screen = (struct screen){by_datatype[datatype], subject->operand,
                                  number_of_key(kind, low + (low > lowest && low < high)),
                                  number_of_key(kind, high - (high < highest && low < high))};
        *width = high - low;
    }
}

struct screen screen_of(const struct expression *expression)
{
    struct screen screen = {0};

    narrow(expression, expression->root, &screen, &(uint64_t){UINT64_MAX});
    return screen;
}
