/* Converts between elements and JSON, as docs/api.md lays down for typed attributes. */
#include "values.h"

#include <ctype.h>
#include <endian.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>

#include <shore/builtin/json.h>

#include "core/error.h"

static bool is_signed(shore_datatype datatype)
{
    return datatype == SHORE_INT8 || datatype == SHORE_INT16 || datatype == SHORE_INT32 || datatype == SHORE_INT64;
}

/* Where an integer of `size` bytes lies within a uint64_t of the same value. */
static char *low_bytes(uint64_t *bits, size_t size)
{
    return (char *)bits + (BYTE_ORDER == BIG_ENDIAN ? sizeof *bits - size : 0);
}

double value_real(const struct elements *elements, uint64_t index, unsigned part)
{
    float single;
    double real;

    if (is_single(elements->datatype)) {
        memcpy(&single, element_at(elements, index) + part * sizeof single, sizeof single);
        return single;
    }
    memcpy(&real, element_at(elements, index) + part * sizeof real, sizeof real);
    return real;
}

static json_t *value_of_real(double real)
{
    if (isinf(real))
        return json_string(real > 0 ? "Infinity" : "-Infinity");
    return isnan(real) ? json_string("NaN") : json_real(real);
}

static json_t *value_of_integer(const char *element, shore_datatype datatype)
{
    size_t size = shore_datatype_size(datatype);
    uint64_t sign = size > 0 ? UINT64_C(1) << (size * CHAR_BIT - 1) : 0;
    uint64_t bits = 0;

    memcpy(low_bytes(&bits, size), element, size);
    if (is_signed(datatype))
        return json_integer((json_int_t)((bits ^ sign) - sign));
    return bits <= INT64_MAX ? json_integer((json_int_t)bits) : json_sprintf("%" PRIu64, bits);
}

static json_t *value_of_bytes(const char *bytes, size_t length)
{
    SHORE_AUTO_FREE char *digits = calloc(length + 1, 2);

    for (size_t i = 0; digits && i < length; i++)
        snprintf(digits + 2 * i, 3, "%02x", (unsigned char)bytes[i]);
    return json_string(digits);
}

json_t *value_of_element(const struct elements *elements, uint64_t index)
{
    const char *element = element_at(elements, index);

    switch (elements->datatype) {
    case SHORE_BOOL:
        return json_boolean(*element);
    case SHORE_FLOAT32:
    case SHORE_FLOAT64:
        return value_of_real(value_real(elements, index, 0));
    case SHORE_COMPLEX64:
    case SHORE_COMPLEX128:
        return json_pack("[oo]", value_of_real(value_real(elements, index, 0)),
                         value_of_real(value_real(elements, index, 1)));
    case SHORE_STRING:
        return json_stringn(element, element_length(elements, index));
    case SHORE_BYTES:
        return value_of_bytes(element, element_length(elements, index));
    default:
        return value_of_integer(element, elements->datatype);
    }
}

static json_t *nest(const struct elements *elements, uint64_t *next, const uint64_t *shape, uint32_t rank)
{
    if (rank == 0)
        return value_of_element(elements, (*next)++);

    json_auto_t *list = json_array();
    for (uint64_t i = 0; i < *shape; i++) {
        if (json_array_append_new(list, nest(elements, next, shape + 1, rank - 1)) != 0)
            return NULL;
    }
    return json_incref(list);
}

json_t *value_of_elements(const struct elements *elements, const uint64_t *shape, uint32_t rank)
{
    uint64_t next = 0;

    return nest(elements, &next, shape, rank);
}

/* A bit for the JSON type of each leaf. */
static unsigned leaf_types(json_t *value)
{
    unsigned types = json_is_array(value) ? 0 : 1U << json_typeof(value);

    for (size_t i = 0; i < json_array_size(value); i++)
        types |= leaf_types(json_array_get(value, i));
    return types;
}

shore_datatype value_datatype(json_t *value)
{
    unsigned types = leaf_types(value);

    if (types == 1U << JSON_INTEGER)
        return SHORE_INT64;
    if (types == 1U << JSON_STRING)
        return SHORE_STRING;
    if (!(types & ~(1U << JSON_INTEGER | 1U << JSON_REAL)))
        return SHORE_FLOAT64;
    return types & ~(1U << JSON_TRUE | 1U << JSON_FALSE) ? (shore_datatype)0 : SHORE_BOOL;
}

shore_box value_shape(json_t *value, shore_datatype datatype)
{
    shore_box shape = {0};

    for (; json_is_array(value) && shape.rank <= SHORE_MAX_DIMS; value = json_array_get(value, 0))
        shape.count[shape.rank++] = json_array_size(value);
    if (is_complex(datatype) && value && shape.rank > 0)
        shape.rank--;
    return shape;
}

static bool write_real(FILE *data, json_t *value, shore_datatype datatype)
{
    const char *text = json_string_value(value);
    char *end = NULL;
    double real = text ? strtod(text, &end) : json_number_value(value);
    float single = (float)real;

    if (text ? *end || isfinite(real) : !json_is_number(value))
        return false;
    if (!is_single(datatype))
        return fwrite(&real, sizeof real, 1, data);
    return isfinite(single) == isfinite(real) && fwrite(&single, sizeof single, 1, data);
}

static bool write_integer(FILE *data, json_t *value, shore_datatype datatype)
{
    size_t size = shore_datatype_size(datatype);
    const char *digits = json_string_value(value);
    char *end = NULL;

    errno = 0;
    uint64_t bits = digits ? strtoull(digits, &end, 10) : (uint64_t)json_integer_value(value);
    if (digits ? !isdigit((unsigned char)*digits) || *end || errno : !json_is_integer(value))
        return false;

    uint64_t largest = UINT64_MAX >> ((sizeof bits - size) * CHAR_BIT + is_signed(datatype));
    bool fits = json_integer_value(value) < 0 ? is_signed(datatype) && ~bits <= largest : bits <= largest;
    return fits && fwrite(low_bytes(&bits, size), size, 1, data);
}

static bool write_bytes(FILE *data, json_t *value)
{
    const char *digits = json_string_value(value);
    size_t length = json_string_length(value);

    if (!digits || length % 2 || strspn(digits, "0123456789abcdefABCDEF") != length)
        return false;
    for (size_t i = 0; i < length; i += 2)
        fputc((int)strtol((char[]){digits[i], digits[i + 1], '\0'}, NULL, 16), data);
    return true;
}

static bool write_element(FILE *data, json_t *value, shore_datatype datatype)
{
    switch (datatype) {
    case SHORE_BOOL:
        return json_is_boolean(value) && fputc(json_is_true(value), data) != EOF;
    case SHORE_FLOAT32:
    case SHORE_FLOAT64:
        return write_real(data, value, datatype);
    case SHORE_COMPLEX64:
    case SHORE_COMPLEX128:
        return json_array_size(value) == 2 && write_real(data, json_array_get(value, 0), datatype) &&
               write_real(data, json_array_get(value, 1), datatype);
    case SHORE_STRING:
        return json_is_string(value) &&
               fwrite(json_string_value(value), 1, json_string_length(value), data) == json_string_length(value);
    case SHORE_BYTES:
        return write_bytes(data, value);
    default:
        return write_integer(data, value, datatype);
    }
}

static bool has_shape(json_t *value, const uint64_t *shape, uint32_t rank)
{
    bool fits = rank == 0 || (json_is_array(value) && json_array_size(value) == *shape);

    for (size_t i = 0; fits && rank > 1 && i < *shape; i++)
        fits = has_shape(json_array_get(value, i), shape + 1, rank - 1);
    return fits;
}

static shore_status write_elements(FILE *data, json_t *value, uint32_t rank, struct elements *elements)
{
    shore_status status = SHORE_OK;

    for (size_t i = 0; rank > 0 && status == SHORE_OK && i < json_array_size(value); i++)
        status = write_elements(data, json_array_get(value, i), rank - 1, elements);
    if (rank > 0)
        return status;

    if (!write_element(data, value, elements->datatype)) {
        SHORE_AUTO_FREE char *text = shore_json_text(value, JSON_ENCODE_ANY);
        return fail(SHORE_MISMATCH, "%s is no value of %s", text ? text : "this",
                    shore_datatype_name(elements->datatype));
    }
    elements->count++;
    if (elements->offsets)
        elements->offsets[elements->count] = (uint64_t)ftello(data);
    return SHORE_OK;
}

shore_status value_parse(json_t *value, shore_datatype datatype, const shore_box *shape, struct elements *elements)
{
    *elements = (struct elements){datatype};
    if (!has_shape(value, shape->count, shape->rank))
        return fail(SHORE_MISMATCH, "the lists differ in length");

    if (is_variable(datatype)) {
        uint64_t count = shore_product(shape->count, shape->rank);
        elements->offsets = count < UINT64_MAX ? calloc(count + 1, sizeof *elements->offsets) : NULL;
        if (!elements->offsets)
            return fail_memory();
    }

    FILE *data = open_memstream(&elements->data, &elements->size);
    if (!data)
        return fail_memory();
    shore_status status = write_elements(data, value, shape->rank, elements);
    if (fclose(data) != 0)
        status = fail_memory();
    elements->memory = elements->data;
    return status;
}

shore_box shape_from_json(json_t *lengths)
{
    shore_box shape = {0};

    for (; shape.rank < json_array_size(lengths) && shape.rank < SHORE_MAX_AXES; shape.rank++)
        shape.count[shape.rank] = (uint64_t)json_integer_value(json_array_get(lengths, shape.rank));
    return shape;
}
