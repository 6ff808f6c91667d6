/* Elements of any datatype as numbers of 64 bits. */
#include "numbers.h"

#include <locale.h>
#include <math.h>
#include <sys/param.h>

enum kind kind_of(shore_datatype datatype)
{
    if (datatype <= SHORE_INT64)
        return KIND_SIGNED;
    if (datatype == SHORE_UINT64)
        return KIND_UNSIGNED;
    if (datatype <= SHORE_FLOAT64)
        return KIND_REAL;
    return datatype <= SHORE_COMPLEX128 ? KIND_COMPLEX : KIND_TEXT;
}

typedef void widener(const char *elements, size_t count, number *numbers);

#define WIDENER(name, type, field, value)                                                                    \
    SHORE_VECTORIZED static void name(const char *restrict elements, size_t count, number *restrict numbers) \
    {                                                                                                        \
        for (size_t i = 0; i < count; i++) {                                                                 \
            type element;                                                                                    \
            memcpy(&element, elements + i * sizeof element, sizeof element);                                 \
            numbers[i].field = (value);                                                                      \
        }                                                                                                    \
    }

WIDENER(widen_bool, uint8_t, whole, element != 0)
WIDENER(widen_int8, int8_t, whole, (int64_t)element)
WIDENER(widen_uint8, uint8_t, whole, element)
WIDENER(widen_int16, int16_t, whole, element)
WIDENER(widen_uint16, uint16_t, whole, element)
WIDENER(widen_int32, int32_t, whole, element)
WIDENER(widen_uint32, uint32_t, whole, element)
WIDENER(widen_float32, float, real, element)

void numbers_widen(shore_datatype datatype, const void *elements, size_t count, number *numbers)
{
    static widener *const wideners[SHORE_BYTES + 1] = {
        [SHORE_BOOL] = widen_bool,     [SHORE_INT8] = widen_int8,       [SHORE_UINT8] = widen_uint8,
        [SHORE_INT16] = widen_int16,   [SHORE_UINT16] = widen_uint16,   [SHORE_INT32] = widen_int32,
        [SHORE_UINT32] = widen_uint32, [SHORE_FLOAT32] = widen_float32, [SHORE_COMPLEX64] = widen_float32,
    };

    count *= kind_of(datatype) == KIND_COMPLEX ? 2 : 1;
    if (wideners[datatype])
        wideners[datatype](elements, count, numbers);
    else
        memcpy(numbers, elements, count * sizeof *numbers);
}

static enum order order_of(bool less, bool greater)
{
    if (less)
        return ORDER_LESS;
    return greater ? ORDER_GREATER : ORDER_EQUAL;
}

enum order number_order(enum kind kind, number value, enum kind other_kind, number other)
{
    if (kind == KIND_REAL || other_kind == KIND_REAL) {
        double first = number_real(kind, value);
        double second = number_real(other_kind, other);

        return isunordered(first, second) ? ORDER_NONE : order_of(first<second, first> second);
    }

    bool negative = kind == KIND_SIGNED && value.whole < 0;
    bool other_negative = other_kind == KIND_SIGNED && other.whole < 0;
    if (negative != other_negative)
        return order_of(negative, other_negative);
    return order_of(value.natural<other.natural, value.natural> other.natural);
}

double number_parse(const char *text, char **end)
{
    locale_t plain = newlocale(LC_NUMERIC_MASK, "C", NULL);

    *end = (char *)text;
    if (!plain)
        return NAN;

    double value = strtod_l(text, end, plain);
    freelocale(plain);
    return value;
}

int compare_keys(const void *one, const void *other)
{
    uint64_t first = *(const uint64_t *)one;
    uint64_t second = *(const uint64_t *)other;

    return (first > second) - (first < second);
}

int compare_texts(const void *one, const void *other)
{
    const number *first = one;
    const number *second = other;
    int order = memcmp(first[0].text, second[0].text, MIN(first[1].natural, second[1].natural));

    return order != 0 ? order : (first[1].natural > second[1].natural) - (first[1].natural < second[1].natural);
}
