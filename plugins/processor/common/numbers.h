/* Elements of any datatype as numbers of 64 bits, so that few loops serve them all. */
#ifndef SHORE_PROCESSOR_NUMBERS_H
#define SHORE_PROCESSOR_NUMBERS_H

#include <shore/builtin/services.h>

/* Bools, and unsigned integers of up to 32 bits, are signed. The last two take two numbers each: the real and the
 * imaginary part, or the text and its length. */
enum kind {
    KIND_SIGNED,
    KIND_UNSIGNED,
    KIND_REAL,
    KIND_COMPLEX,
    KIND_TEXT,
    KINDS
};

typedef union {
    int64_t whole;
    uint64_t natural;
    double real;
    const char *text;
} number;

/* How one number compares with another. They are bits, for sets of them. */
enum order {
    ORDER_LESS = 1,
    ORDER_EQUAL = 2,
    ORDER_GREATER = 4,
    ORDER_NONE = 8 /* one is NaN */
};

enum kind kind_of(shore_datatype datatype);

static inline bool is_signed_integer(shore_datatype datatype)
{
    return datatype == SHORE_INT8 || datatype == SHORE_INT16 || datatype == SHORE_INT32 || datatype == SHORE_INT64;
}

/* The elements have a fixed size, and need not be aligned. */
void numbers_widen(shore_datatype datatype, const void *elements, size_t count, number *numbers);

static inline double number_real(enum kind kind, number value)
{
    if (kind == KIND_REAL)
        return value.real;
    return kind == KIND_SIGNED ? (double)value.whole : (double)value.natural;
}

/* Integers compare exactly. With a float they are first made one, as in NumPy. */
enum order number_order(enum kind kind, number value, enum kind other_kind, number other);

#define SIGN_BIT (UINT64_C(1) << 63)

/* Keys are in the order of their numbers, with -0 just below 0. */
static inline uint64_t number_key(enum kind kind, number value)
{
    if (kind == KIND_UNSIGNED)
        return value.natural;
    return kind == KIND_REAL && value.natural & SIGN_BIT ? ~value.natural : value.natural ^ SIGN_BIT;
}

static inline number number_of_key(enum kind kind, uint64_t key)
{
    if (kind == KIND_UNSIGNED)
        return (number){.natural = key};
    return (number){.natural = kind == KIND_REAL && !(key & SIGN_BIT) ? ~key : key ^ SIGN_BIT};
}

/* As strtod, whatever the program's locale. */
double number_parse(const char *text, char **end);

/* For qsort. A text is a pair of numbers. */
int compare_keys(const void *one, const void *other);
int compare_texts(const void *one, const void *other);

#endif
