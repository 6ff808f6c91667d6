/* Turns a field of a file's records into the elements of a column. */
#include "decode.h"

#include <errno.h>
#include <iconv.h>
#include <math.h>

#include "byte_order.h"
#include "core/error.h"

static float widen_half(uint16_t half)
{
    enum {
        FRACTION_BITS = 10,
        IMPLICIT_ONE = 1 << FRACTION_BITS,
        SPECIAL = 0x1F,
        SIGN = 0x8000
    };
    const float smallest = 0x1p-24F;
    unsigned exponent = (half >> FRACTION_BITS) & SPECIAL;
    unsigned fraction = half % IMPLICIT_ONE;
    float magnitude = (float)fraction * smallest;

    if (exponent == SPECIAL)
        magnitude = fraction ? NAN : INFINITY;
    else if (exponent > 0)
        magnitude = (float)(IMPLICIT_ONE + fraction) * (float)(1U << (exponent - 1)) * smallest;
    return half & SIGN ? -magnitude : magnitude;
}

static shore_status decode_halves(const char *packed, struct elements *elements)
{
    elements->size = elements->count * sizeof(float);
    float *floats = malloc(elements->size + 1);
    elements->memory = elements->data = (char *)floats;
    if (!floats)
        return fail_memory();

    for (uint64_t i = 0; i < elements->count; i++) {
        uint16_t half;
        memcpy(&half, packed + i * sizeof half, sizeof half);
        floats[i] = widen_half(half);
    }
    return SHORE_OK;
}

/* The bytes that an element stands for, without their padding. */
static shore_sequence content(const struct field *field, char *element)
{
    static const char zeros[sizeof(wchar_t)];
    size_t unit = field->encoding == ENCODING_UCS4 ? sizeof(wchar_t) : 1;
    shore_sequence bytes = {field->width, element};

    switch (field->encoding) {
    case ENCODING_POINTER:
        memcpy(&bytes.data, element, sizeof bytes.data);
        bytes.size = bytes.data ? strlen(bytes.data) : 0;
        break;
    case ENCODING_SEQUENCE:
        memcpy(&bytes, element, sizeof bytes);
        break;
    case ENCODING_OPAQUE:
        break;
    default:
        while (bytes.size > 0 && !element[bytes.size - 1] && memcmp(element + bytes.size - unit, zeros, unit) == 0)
            bytes.size -= unit;
    }
    return bytes;
}

static shore_status concatenate(const struct field *field, char *packed, struct elements *elements)
{
    uint64_t *offsets = elements->offsets = calloc(elements->count + 1, sizeof *offsets);
    if (!offsets)
        return fail_memory();
    for (uint64_t i = 0; i < elements->count; i++)
        offsets[i + 1] = offsets[i] + content(field, packed + i * field->width).size;

    elements->size = offsets[elements->count];
    elements->memory = elements->data = malloc(elements->size + 1);
    if (!elements->data)
        return fail_memory();
    for (uint64_t i = 0; i < elements->count; i++) {
        if (offsets[i + 1] > offsets[i])
            memcpy(elements->data + offsets[i], content(field, packed + i * field->width).data,
                   offsets[i + 1] - offsets[i]);
    }
    return SHORE_OK;
}

/* UTF-8 is never longer than UCS-4. */
static shore_status convert_to_utf8(const struct field *field, struct elements *elements)
{
    SHORE_AUTO_FREE char *wide = elements->memory;
    char *from = wide;
    size_t room = elements->size;
    char *to = elements->memory = elements->data = malloc(room + 1);
    bool valid = true;

    iconv_t converter = iconv_open("UTF-8", "WCHAR_T");
    if ((intptr_t)converter == -1)
        return fail_errno(errno, "cannot convert UCS-4");
    for (uint64_t i = 1; to && valid && i <= elements->count; i++) {
        size_t length = (size_t)(wide + elements->offsets[i] - from);
        valid = iconv(converter, &from, &length, &to, &room) != (size_t)-1;
        elements->size = elements->offsets[i] = (uint64_t)(to - elements->data);
    }
    iconv_close(converter);

    if (!valid)
        return fail(SHORE_DAMAGED, "%s holds a code point that is no Unicode character", field->name);
    return to ? SHORE_OK : fail_memory();
}

static bool is_utf8(const struct elements *elements)
{
    for (uint64_t i = 0; i < elements->count; i++) {
        if (element_length(elements, i) > 0 && continues_character(*element_at(elements, i)))
            return false;
    }

    json_auto_t *all = json_stringn(elements->data, elements->size);
    return all != NULL;
}

static shore_status decode_variable(const struct field *field, char *packed, struct elements *elements)
{
    shore_status status = concatenate(field, packed, elements);

    if (status == SHORE_OK && field->encoding == ENCODING_UCS4)
        return convert_to_utf8(field, elements);
    if (status == SHORE_OK && elements->datatype == SHORE_STRING && !is_utf8(elements))
        elements->datatype = SHORE_BYTES;
    return status;
}

shore_status decode(const struct field *field, const struct strided *source, struct elements *elements)
{
    SHORE_AUTO_FREE char *gathered = NULL;
    uint64_t count = shore_product(source->count, source->rank);
    char *packed = source->first;

    *elements = (struct elements){field->datatype, count, .size = count * field->width};
    if (!strided_is_packed(source)) {
        packed = gathered = malloc(elements->size + 1);
        if (!gathered)
            return fail_memory();
        strided_gather(source, gathered);
    }
    if (field->swapped)
        byte_order_swap(field, packed, elements->size);

    if (field->encoding == ENCODING_HALF)
        return decode_halves(packed, elements);
    if (field->encoding != ENCODING_NATIVE)
        return decode_variable(field, packed, elements);

    elements->data = packed;
    elements->memory = gathered;
    gathered = NULL;
    return SHORE_OK;
}
