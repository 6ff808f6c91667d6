/* The operators and functions of an expression, with NumPy's results: integers wrap round, and dividing one by 0 gives
 * 0. The loops are written for the compiler to vectorize. */
#include "operations.h"

#include <math.h>
#include <strings.h>
#include <sys/param.h>

enum {
    WORD_BITS = 64
};

#define LOOP(name, field, value)                                                                                  \
    void name(number *restrict result, const number *restrict first, const number *restrict second, size_t count) \
    {                                                                                                             \
        (void)second;                                                                                             \
        for (size_t i = 0; i < count; i++)                                                                        \
            result[i].field = (value);                                                                            \
    }

/* For what vector instructions do, and for what they do not. */
#define WIDE(name, field, value) SHORE_VECTORIZED static LOOP(name, field, value)
#define NARROW(name, field, value) static LOOP(name, field, value)

#define A first[i]
#define B second[i]

LOOP(signed_to_real, real, (double)A.whole)
LOOP(unsigned_to_real, real, (double)A.natural)
LOOP(round_to_single, real, (float)A.real)

static int64_t sign_of(enum order order)
{
    return (order == ORDER_GREATER) - (order == ORDER_LESS);
}

LOOP(order_signed_unsigned, whole, sign_of(number_order(KIND_SIGNED, A, KIND_UNSIGNED, B)))
LOOP(order_unsigned_signed, whole, sign_of(number_order(KIND_UNSIGNED, A, KIND_SIGNED, B)))
LOOP(order_texts, whole, compare_texts(&first[2 * i], &second[2 * i]))

/* The remainder has the sign of the divisor. */
static int64_t remainder_of(int64_t dividend, int64_t divisor)
{
    int64_t rest = divisor == 0 || divisor == -1 ? 0 : dividend % divisor;

    return rest != 0 && (rest < 0) != (divisor < 0) ? rest + divisor : rest;
}

static int64_t quotient_of(int64_t dividend, int64_t divisor)
{
    if (divisor == 0 || divisor == -1)
        return (int64_t)((uint64_t)dividend * (uint64_t)divisor);
    return dividend / divisor - (dividend % divisor != 0 && (dividend < 0) != (divisor < 0));
}

static double real_remainder_of(double dividend, double divisor)
{
    double rest = fmod(dividend, divisor);

    if (rest == 0)
        return copysign(0, divisor);
    return (rest < 0) != (divisor < 0) ? rest + divisor : rest;
}

static double real_quotient_of(double dividend, double divisor)
{
    double rest = fmod(dividend, divisor);
    double whole = (dividend - rest) / divisor - (rest != 0 && (rest < 0) != (divisor < 0));

    if (divisor == 0)
        return dividend / divisor;
    return whole == 0 ? copysign(0, dividend / divisor) : rint(whole);
}

static uint64_t power_of(uint64_t base, uint64_t exponent)
{
    uint64_t power = 1;

    for (; exponent > 0; exponent /= 2, base *= base)
        power *= exponent % 2 ? base : 1;
    return power;
}

WIDE(add_integers, natural, A.natural + B.natural)
WIDE(add_reals, real, A.real + B.real)
WIDE(subtract_integers, natural, A.natural - B.natural)
WIDE(subtract_reals, real, A.real - B.real)
WIDE(multiply_integers, natural, A.natural *B.natural)
WIDE(multiply_reals, real, A.real *B.real)
WIDE(divide_reals, real, A.real / B.real)
WIDE(negate_integers, natural, -A.natural)
WIDE(negate_reals, real, -A.real)
NARROW(divide_signed, whole, quotient_of(A.whole, B.whole))
NARROW(divide_unsigned, natural, B.natural ? A.natural / B.natural : 0)
NARROW(floor_divide_reals, real, real_quotient_of(A.real, B.real))
NARROW(remainder_signed, whole, remainder_of(A.whole, B.whole))
NARROW(remainder_unsigned, natural, B.natural ? A.natural % B.natural : 0)
NARROW(remainder_reals, real, real_remainder_of(A.real, B.real))
NARROW(power_integers, natural, power_of(A.natural, B.natural))
NARROW(power_reals, real, B.real == 2 ? A.real * A.real : pow(A.real, B.real))

WIDE(and_bits, natural, A.natural &B.natural)
WIDE(or_bits, natural, A.natural | B.natural)
WIDE(xor_bits, natural, A.natural ^ B.natural)
WIDE(invert_bits, natural, ~A.natural)
WIDE(invert_truths, natural, A.natural ^ 1)
NARROW(shift_left, natural, B.natural < WORD_BITS ? A.natural << B.natural : 0)
NARROW(shift_signed, whole, A.whole >> MIN(B.natural, WORD_BITS - 1))
NARROW(shift_unsigned, natural, B.natural < WORD_BITS ? A.natural >> B.natural : 0)

WIDE(equal_integers, whole, A.natural == B.natural)
WIDE(equal_reals, whole, A.real == B.real)
WIDE(unequal_integers, whole, A.natural != B.natural)
WIDE(unequal_reals, whole, A.real != B.real)
WIDE(less_signed, whole, A.whole < B.whole)
WIDE(less_unsigned, whole, A.natural < B.natural)
WIDE(less_reals, whole, A.real < B.real)
WIDE(at_most_signed, whole, A.whole <= B.whole)
WIDE(at_most_unsigned, whole, A.natural <= B.natural)
WIDE(at_most_reals, whole, A.real <= B.real)

WIDE(least_signed, whole, MIN(A.whole, B.whole))
WIDE(least_unsigned, natural, MIN(A.natural, B.natural))
WIDE(least_reals, real, A.real < B.real || isnan(A.real) ? A.real : B.real)
WIDE(greatest_signed, whole, MAX(A.whole, B.whole))
WIDE(greatest_unsigned, natural, MAX(A.natural, B.natural))
WIDE(greatest_reals, real, A.real > B.real || isnan(A.real) ? A.real : B.real)
WIDE(absolute_signed, natural, A.whole < 0 ? -A.natural : A.natural)
WIDE(absolute_reals, real, fabs(A.real))
WIDE(square_roots, real, sqrt(A.real))
WIDE(floors, real, floor(A.real))
WIDE(ceilings, real, ceil(A.real))
WIDE(nearest, real, rint(A.real))
WIDE(are_nan, whole, isnan(A.real) != 0)
WIDE(are_infinite, whole, fabs(A.real) == INFINITY)
WIDE(are_finite, whole, fabs(A.real) < INFINITY)

NARROW(exponentials, real, exp(A.real))
NARROW(logarithms, real, log(A.real))
NARROW(logarithms_2, real, log2(A.real))
NARROW(logarithms_10, real, log10(A.real))
NARROW(sines, real, sin(A.real))
NARROW(cosines, real, cos(A.real))
NARROW(tangents, real, tan(A.real))
NARROW(arcsines, real, asin(A.real))
NARROW(arccosines, real, acos(A.real))
NARROW(arctangents, real, atan(A.real))
NARROW(angles, real, atan2(A.real, B.real))
NARROW(hypotenuses, real, hypot(A.real, B.real))

NARROW(magnitudes, real, hypot(first[2 * i].real, first[2 * i + 1].real))
NARROW(phases, real, atan2(first[2 * i + 1].real, first[2 * i].real))
NARROW(real_parts, real, first[2 * i].real)
NARROW(imaginary_parts, real, first[2 * i + 1].real)

/* For > and >= the arguments change places. */
static const struct operation operations[] = {
    {"+", 2, RULE_ARITHMETIC, {add_integers, add_integers, add_reals}},
    {"-", 2, RULE_ARITHMETIC, {subtract_integers, subtract_integers, subtract_reals}},
    {"*", 2, RULE_ARITHMETIC, {multiply_integers, multiply_integers, multiply_reals}},
    {"/", 2, RULE_REAL, {[KIND_REAL] = divide_reals}},
    {"//", 2, RULE_ARITHMETIC, {divide_signed, divide_unsigned, floor_divide_reals}},
    {"%", 2, RULE_ARITHMETIC, {remainder_signed, remainder_unsigned, remainder_reals}},
    {"**", 2, RULE_POWER, {power_integers, power_integers, power_reals}},
    {"+", 1, RULE_ARITHMETIC},
    {"-", 1, RULE_ARITHMETIC, {negate_integers, negate_integers, negate_reals}},
    {"&", 2, RULE_BITWISE, {and_bits, and_bits}, LOGIC_AND},
    {"|", 2, RULE_BITWISE, {or_bits, or_bits}, LOGIC_OR},
    {"^", 2, RULE_BITWISE, {xor_bits, xor_bits}},
    {"~", 1, RULE_BITWISE, {invert_bits, invert_bits}},
    {"<<", 2, RULE_BITWISE, {shift_left, shift_left}},
    {">>", 2, RULE_BITWISE, {shift_signed, shift_unsigned}},
    {"&&", 2, RULE_LOGIC, {and_bits}, LOGIC_AND},
    {"||", 2, RULE_LOGIC, {or_bits}, LOGIC_OR},
    {"!", 1, RULE_LOGIC, {invert_truths}, LOGIC_NOT},
    {"==", 2, RULE_COMPARISON, {equal_integers, equal_integers, equal_reals}, ORDER_EQUAL},
    {"!=",
     2,
     RULE_COMPARISON,
     {unequal_integers, unequal_integers, unequal_reals},
     ORDER_LESS | ORDER_GREATER | ORDER_NONE},
    {"<", 2, RULE_COMPARISON, {less_signed, less_unsigned, less_reals}, ORDER_LESS},
    {"<=", 2, RULE_COMPARISON, {at_most_signed, at_most_unsigned, at_most_reals}, ORDER_LESS | ORDER_EQUAL},
    {"abs", 1, RULE_ARITHMETIC, {absolute_signed, NULL, absolute_reals, magnitudes}},
    {"min", 2, RULE_ARITHMETIC, {least_signed, least_unsigned, least_reals}},
    {"max", 2, RULE_ARITHMETIC, {greatest_signed, greatest_unsigned, greatest_reals}},
    {"floor", 1, RULE_ARITHMETIC, {[KIND_REAL] = floors}},
    {"ceil", 1, RULE_ARITHMETIC, {[KIND_REAL] = ceilings}},
    {"round", 1, RULE_ARITHMETIC, {[KIND_REAL] = nearest}},
    {"pow", 2, RULE_POWER, {power_integers, power_integers, power_reals}},
    {"sqrt", 1, RULE_REAL, {[KIND_REAL] = square_roots}},
    {"exp", 1, RULE_REAL, {[KIND_REAL] = exponentials}},
    {"log", 1, RULE_REAL, {[KIND_REAL] = logarithms}},
    {"log2", 1, RULE_REAL, {[KIND_REAL] = logarithms_2}},
    {"log10", 1, RULE_REAL, {[KIND_REAL] = logarithms_10}},
    {"sin", 1, RULE_REAL, {[KIND_REAL] = sines}},
    {"cos", 1, RULE_REAL, {[KIND_REAL] = cosines}},
    {"tan", 1, RULE_REAL, {[KIND_REAL] = tangents}},
    {"asin", 1, RULE_REAL, {[KIND_REAL] = arcsines}},
    {"acos", 1, RULE_REAL, {[KIND_REAL] = arccosines}},
    {"atan", 1, RULE_REAL, {[KIND_REAL] = arctangents}},
    {"atan2", 2, RULE_REAL, {[KIND_REAL] = angles}},
    {"hypot", 2, RULE_REAL, {[KIND_REAL] = hypotenuses}},
    {"isnan", 1, RULE_PROPERTY, {[KIND_REAL] = are_nan}},
    {"isinf", 1, RULE_PROPERTY, {[KIND_REAL] = are_infinite}},
    {"isfinite", 1, RULE_PROPERTY, {[KIND_REAL] = are_finite}},
    {"real", 1, RULE_COMPLEX, {[KIND_COMPLEX] = real_parts}},
    {"imag", 1, RULE_COMPLEX, {[KIND_COMPLEX] = imaginary_parts}},
    {"angle", 1, RULE_COMPLEX, {[KIND_COMPLEX] = phases}},
};

const struct operation *operation_named(const char *name, size_t length, unsigned arity)
{
    for (const struct operation *operation = operations; operation < operations + SHORE_COUNT(operations);
         operation++) {
        if (strncasecmp(operation->name, name, length) == 0 && !operation->name[length] &&
            (arity == 0 || arity == operation->arity))
            return operation;
    }
    return NULL;
}
