/* Turns the elements of a column into a field of a file's records. */
#include "encode.h"

#include <errno.h>
#include <iconv.h>
#include <sys/param.h>

#include "byte_order.h"
#include "core/error.h"

size_t encode_width(enum encoding encoding, const struct elements *elements)
{
    size_t widest = 0;

    for (uint64_t i = 0; i < elements->count; i++) {
        size_t width = element_length(elements, i);
        if (encoding == ENCODING_UCS4) {
            for (const char *byte = element_at(elements, i); byte < element_at(elements, i + 1); byte++)
                width -= continues_character(*byte);
            width *= sizeof(wchar_t);
        }
        widest = MAX(widest, width);
    }
    return widest;
}

static size_t element_width(shore_datatype datatype, enum encoding encoding, size_t longest)
{
    switch (encoding) {
    case ENCODING_NATIVE:
        return shore_datatype_size(datatype);
    case ENCODING_POINTER:
        return sizeof(char *);
    case ENCODING_SEQUENCE:
        return sizeof(shore_sequence);
    case ENCODING_UCS4:
        return roundup(MAX(longest, 1), sizeof(wchar_t));
    default:
        return MAX(longest, 1);
    }
}

json_t *encode_type(shore_datatype datatype, enum encoding encoding, size_t longest)
{
    return json_pack("{ss ss* sI}", "datatype", shore_datatype_name(datatype), "encoding", encoding_name(encoding),
                     "width", (json_int_t)element_width(datatype, encoding, longest));
}

/* What would be lost of this value, or NULL. */
static const char *obstacle(const struct field *field, const char *value, size_t length)
{
    switch (field->encoding) {
    case ENCODING_POINTER:
        return memchr(value, 0, length) ? "that holds a zero byte" : NULL;
    case ENCODING_OPAQUE:
        return length != field->width ? "of another length than the others" : NULL;
    case ENCODING_SEQUENCE:
        return NULL;
    default:
        if (field->encoding == ENCODING_PADDED && length > field->width)
            return "that grew meanwhile";
        return length > 0 && !value[length - 1] ? "that ends in a zero byte" : NULL;
    }
}

static shore_status encode_ucs4(const struct field *field, const struct elements *elements, char *packed)
{
    bool valid = true;

    iconv_t converter = iconv_open("WCHAR_T", "UTF-8");
    if ((intptr_t)converter == -1)
        return fail_errno(errno, "cannot convert to UCS-4");
    for (uint64_t i = 0; valid && i < elements->count; i++) {
        char *from = element_at(elements, i);
        char *to = packed + i * field->width;
        size_t length = element_length(elements, i);
        size_t room = field->width;
        valid = iconv(converter, &from, &length, &to, &room) != (size_t)-1;
    }
    iconv_close(converter);
    return valid ? SHORE_OK : fail(SHORE_INVALID, "%s has a value that is not UTF-8, or grew meanwhile", field->name);
}

static shore_status encode_pointers(struct elements *elements, char **pointers)
{
    char *terminated = malloc(elements->size + elements->count + 1);
    char *next = terminated;

    if (!terminated)
        return fail_memory();
    for (uint64_t i = 0; i < elements->count; i++) {
        pointers[i] = next;
        next = mempcpy(next, element_at(elements, i), element_length(elements, i));
        *next++ = '\0';
    }
    free(elements->memory);
    elements->memory = elements->data = terminated;
    return SHORE_OK;
}

static shore_status encode_variable(const struct field *field, struct elements *elements, void *packed)
{
    for (uint64_t i = 0; i < elements->count; i++) {
        shore_sequence value = {element_length(elements, i), element_at(elements, i)};
        const char *reason = obstacle(field, value.data, value.size);
        if (reason)
            return fail(SHORE_UNSUPPORTED, "%s has a value %s, which this format cannot keep", field->name, reason);

        if (field->encoding == ENCODING_SEQUENCE)
            ((shore_sequence *)packed)[i] = value;
        else if (field->encoding == ENCODING_PADDED || field->encoding == ENCODING_OPAQUE)
            memcpy((char *)packed + i * field->width, value.data, value.size);
    }

    if (field->encoding == ENCODING_UCS4)
        return encode_ucs4(field, elements, packed);
    return field->encoding == ENCODING_POINTER ? encode_pointers(elements, packed) : SHORE_OK;
}

shore_status encode(const struct field *field, struct elements *elements, const struct strided *target)
{
    if (field->encoding == ENCODING_NATIVE) {
        if (field->swapped)
            byte_order_swap(field, elements->data, elements->size);
        if (elements->data != target->first)
            strided_scatter(target, elements->data);
        return SHORE_OK;
    }

    SHORE_AUTO_FREE void *packed = calloc(elements->count + 1, field->width);
    if (!packed)
        return fail_memory();

    shore_status status = encode_variable(field, elements, packed);
    if (status == SHORE_OK)
        strided_scatter(target, packed);
    return status;
}
