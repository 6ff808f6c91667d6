/* Translates between NumPy's description of a dtype and the types of <shore/format.h>. */
#include "dtype.h"

#include <endian.h>

#define HOST_ORDER (BYTE_ORDER == LITTLE_ENDIAN ? '<' : '>')
#define OTHER_ORDER (BYTE_ORDER == LITTLE_ENDIAN ? '>' : '<')

/* A dtype such as "<f8" is a byte order, a letter and a number of units. */
static const struct kind {
    char letter;
    int units; /* 0: any number */
    int unit_size;
    shore_datatype datatype;
    const char *encoding;
} kinds[] = {
    {'b', 1, 1, SHORE_BOOL},
    {'i', 1, 1, SHORE_INT8},
    {'u', 1, 1, SHORE_UINT8},
    {'i', 2, 1, SHORE_INT16},
    {'u', 2, 1, SHORE_UINT16},
    {'i', 4, 1, SHORE_INT32},
    {'u', 4, 1, SHORE_UINT32},
    {'i', 8, 1, SHORE_INT64},
    {'u', 8, 1, SHORE_UINT64},
    {'f', 4, 1, SHORE_FLOAT32},
    {'f', 8, 1, SHORE_FLOAT64},
    {'c', 8, 1, SHORE_COMPLEX64},
    {'c', 16, 1, SHORE_COMPLEX128},
    {'f', 2, 1, SHORE_FLOAT32, "half"},
    {'U', 0, 4, SHORE_STRING, "ucs4"},
    {'S', 0, 1, SHORE_BYTES, "padded"},
    {'V', 0, 1, SHORE_BYTES, "opaque"},
};

static bool is_time(const char *text)
{
    static const char allowed[] = "[]0123456789YMWDhmsunpfa";

    return (text[0] == 'M' || text[0] == 'm') && text[1] == '8' && !text[2 + strspn(text + 2, allowed)];
}

static json_t *parse_simple(const char *text)
{
    if (!text[0] || !strchr("<>|=", text[0]) || !text[1])
        return NULL;

    bool swapped = text[0] == OTHER_ORDER;
    if (is_time(text + 1))
        return json_pack("{ss si sb s{ss}}", "datatype", "int64", "width", 8, "swapped", swapped, "details", "numpy",
                         text + 1);

    char *end;
    json_int_t units = strtoll(text + 2, &end, 10);
    if (*end || units < 0 || units > INT32_MAX)
        return NULL;

    for (const struct kind *kind = kinds; kind < kinds + SHORE_COUNT(kinds); kind++) {
        if (kind->letter == text[1] && (kind->units == units || kind->units == 0))
            return json_pack("{ss sI sb ss*}", "datatype", shore_datatype_name(kind->datatype), "width",
                             units * kind->unit_size, "swapped", swapped, "encoding", kind->encoding);
    }

    /* Objects are pickled, so nothing that follows them can be found either. */
    return text[1] == 'O' ? NULL : json_pack("{ss+ sI}", "unsupported", "values of dtype ", text, "width", units);
}

bool dtype_is_shape(json_t *shape)
{
    size_t axis;
    json_t *length;

    json_array_foreach(shape, axis, length) {
        if (!json_is_integer(length) || json_integer_value(length) < 0)
            return false;
    }
    return json_is_array(shape);
}

/* A field is (name, descr) or (name, descr, shape), and its name may be (title, name). */
static bool append_field(json_t *compound, json_t *field)
{
    json_t *label = json_array_get(field, 0);
    const char *name = json_string_value(json_is_array(label) ? json_array_get(label, 1) : label);
    json_t *shape = json_array_get(field, 2);
    json_auto_t *member = dtype_parse(json_array_get(field, 1));

    if (shape && (!dtype_is_shape(shape) || json_object_set(member, "shape", shape) != 0))
        return false;
    if (!shore_type_append(compound, name, json_incref(member)))
        return false;

    bool is_padding = !*name;
    json_t *members = json_object_get(compound, "members");
    return !is_padding || json_array_remove(members, json_array_size(members) - 1) == 0;
}

json_t *dtype_parse(json_t *descr)
{
    size_t index;
    json_t *field;

    if (!json_is_array(descr))
        return json_is_string(descr) ? parse_simple(json_string_value(descr)) : NULL;

    json_auto_t *compound = json_pack("{s[] si}", "members", "width", 0);
    json_array_foreach(descr, index, field) {
        if (!append_field(compound, field))
            return NULL;
    }
    return json_incref(compound);
}

static void print_simple(FILE *header, json_t *type)
{
    shore_datatype datatype = shore_datatype_named(shore_type_text(type, "datatype"));
    const char *encoding = shore_type_text(type, "encoding");
    json_int_t width = json_integer_value(json_object_get(type, "width"));

    const char *original = shore_type_text(json_object_get(type, "details"), "numpy");
    if (datatype == SHORE_INT64 && is_time(original)) {
        fprintf(header, "'%c%s'", HOST_ORDER, original);
        return;
    }

    for (const struct kind *kind = kinds; kind < kinds + SHORE_COUNT(kinds); kind++) {
        if (kind->encoding ? strcmp(kind->encoding, encoding) == 0 : kind->datatype == datatype)
            fprintf(header, "'%c%c%lld'", HOST_ORDER, kind->letter, width / kind->unit_size);
    }
}

void dtype_print_lengths(FILE *header, json_t *shape)
{
    size_t axis;
    json_t *length;

    json_array_foreach(shape, axis, length)
        fprintf(header, "%lld, ", json_integer_value(length));
}

void dtype_print(FILE *header, json_t *type)
{
    json_t *members = json_object_get(type, "members");
    size_t index;
    json_t *member;

    if (!members) {
        print_simple(header, type);
        return;
    }

    fputc('[', header);
    json_array_foreach(members, index, member) {
        /* A JSON string is a Python string too. */
        fputc('(', header);
        json_dumpf(json_object_get(member, "name"), header, JSON_ENCODE_ANY);
        fputs(", ", header);
        dtype_print(header, member);
        fputs(", (", header);
        dtype_print_lengths(header, json_object_get(member, "shape"));
        fputs(")), ", header);
    }
    fputc(']', header);
}
