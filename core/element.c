/* Turns a JSON value into one element of a datatype. */
#include "element.h"

#include <errno.h>
#include <math.h>

#include "arena.h"
#include "error.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "elements and the stored format are little-endian");

static bool parse_real(json_t *value, size_t size, char *bytes)
{
    const char *word = json_is_string(value) ? json_string_value(value) : "";
    double real = json_number_value(value);

    if (strcmp(word, "NaN") == 0)
        real = NAN;
    else if (strcmp(word, "Infinity") == 0 || strcmp(word, "-Infinity") == 0)
        real = *word == '-' ? -INFINITY : INFINITY;
    else if (!json_is_number(value))
        return false;

    float narrow = (float)real;
    memcpy(bytes, size == sizeof narrow ? (void *)&narrow : (void *)&real, size);
    return size == sizeof real || !isinf(narrow) || isinf(real);
}

static bool parse_complex(json_t *value, size_t size, char *bytes)
{
    if (!json_is_array(value))
        return parse_real(value, size / 2, bytes);
    return json_array_size(value) == 2 && parse_real(json_array_get(value, 0), size / 2, bytes) &&
           parse_real(json_array_get(value, 1), size / 2, bytes + size / 2);
}

static bool parse_whole_number(json_t *value, uint64_t *bits, bool *negative)
{
    const char *digits = json_string_value(value);
    double real = json_number_value(value);

    *negative = real < 0;
    if (json_is_boolean(value) || json_is_integer(value)) {
        *bits = json_is_true(value) ? 1 : (uint64_t)json_integer_value(value);
        return true;
    }
    if (json_is_real(value) && real > -0x1p53 && real < 0x1p53) {
        *bits = (uint64_t)(int64_t)real;
        return real == (double)(int64_t)real;
    }
    if (!digits || !*digits || strspn(digits, "0123456789") != json_string_length(value))
        return false;
    errno = 0;
    *bits = strtoull(digits, NULL, 10);
    return errno == 0;
}

static bool parse_integer(json_t *value, shore_datatype datatype, char *bytes)
{
    size_t size = shore_datatype_size(datatype);
    bool is_signed = shore_datatype_name(datatype)[0] == 'i';
    uint64_t largest = datatype == SHORE_BOOL ? 1 : UINT64_MAX >> (64 - 8 * size + is_signed);
    uint64_t bits;
    bool negative;

    if (!parse_whole_number(value, &bits, &negative))
        return false;
    memcpy(bytes, &bits, size);
    return negative ? is_signed && ~bits <= largest : bits <= largest;
}

static bool parse_hexadecimal(json_t *value, char *bytes)
{
    const char *digits = json_string_value(value);
    size_t length = json_string_length(value);

    if (!digits || length % 2 != 0 || strspn(digits, "0123456789abcdefABCDEF") != length)
        return false;
    for (size_t i = 0; i < length; i += 2)
        bytes[i / 2] = (char)strtoul((char[]){digits[i], digits[i + 1], '\0'}, NULL, 16);
    return true;
}

static bool parse(json_t *value, shore_datatype datatype, size_t size, char *bytes)
{
    if (datatype == SHORE_STRING)
        return json_is_string(value) && memcpy(bytes, json_string_value(value), size);
    if (datatype == SHORE_BYTES)
        return parse_hexadecimal(value, bytes);
    if (datatype == SHORE_COMPLEX64 || datatype == SHORE_COMPLEX128)
        return parse_complex(value, size, bytes);
    if (datatype == SHORE_FLOAT32 || datatype == SHORE_FLOAT64)
        return parse_real(value, size, bytes);
    return parse_integer(value, datatype, bytes);
}

shore_status element_parse(shore_arena *arena, json_t *value, shore_datatype datatype, shore_element *element)
{
    size_t size = shore_datatype_size(datatype);

    if (size == 0)
        size = json_string_length(value) / (datatype == SHORE_BYTES ? 2 : 1);
    char *bytes = arena_allocate(arena, size);
    if (!bytes)
        return SHORE_NO_MEMORY;
    *element = (shore_element){bytes, size};
    if (parse(value, datatype, size, bytes))
        return SHORE_OK;

    SHORE_AUTO_FREE char *text = shore_json_text(value, JSON_ENCODE_ANY);
    return fail(SHORE_INVALID, "%s is not a value of the datatype %s%s", text ? text : "it",
                shore_datatype_name(datatype),
                datatype == SHORE_BYTES ? ", which is written in hexadecimal digits" : "");
}
