/* What a column or an object was in its file, where it does not say so itself. */
#include "origin.h"

#include <sys/param.h>

#include <shore/builtin/json.h>

static enum encoding usual_encoding(shore_datatype datatype, bool fixed_width)
{
    if (datatype == SHORE_STRING)
        return fixed_width ? ENCODING_UCS4 : ENCODING_POINTER;
    if (datatype == SHORE_BYTES)
        return fixed_width ? ENCODING_PADDED : ENCODING_SEQUENCE;
    return ENCODING_NATIVE;
}

static bool has_width(enum encoding encoding)
{
    return encoding == ENCODING_PADDED || encoding == ENCODING_UCS4 || encoding == ENCODING_OPAQUE;
}

json_t *origin_describe(const shore_dataset *dataset, const struct field *field)
{
    const char *space = dataset->is_null ? "null" : "scalar";
    bool unusual = is_variable(field->datatype) && field->encoding != usual_encoding(field->datatype, false);
    uint32_t element_axes = *dataset->name ? field->rank : 0;
    json_t *name = field->padding ? json_stringn(field->name, strlen(field->name) - field->padding) : NULL;

    return json_pack("{so* ss* sO* so* ss* so* sO*}", "name", name, "space", dataset->rank == 0 ? space : NULL,
                     "member", json_array_size(field->member) ? field->member : NULL, "element_axes",
                     element_axes ? json_integer(element_axes) : NULL, "encoding",
                     unusual ? encoding_name(field->encoding) : NULL, "width",
                     has_width(field->encoding) ? json_integer((json_int_t)field->width) : NULL, "details",
                     json_object_get(field->type, "details"));
}

json_t *origin_stow_details(json_t *metadata)
{
    json_t *details = json_object_get(metadata, "details");
    json_auto_t *copy = json_deep_copy(metadata);

    if (!details)
        return json_incref(copy);
    json_auto_t *addition = json_pack("{s{s{sO}}}", "attributes", ORIGIN_ATTRIBUTE, "details", details);
    json_object_del(copy, "details");
    return json_object_update_recursive(copy, addition) == 0 ? json_incref(copy) : NULL;
}

json_t *origin_fetch_details(json_t *metadata)
{
    json_t *attributes = json_object_get(metadata, "attributes");
    json_t *details = json_object_get(origin_in(metadata), "details");
    json_auto_t *copy = shore_json_copy(metadata);

    if (!details)
        return json_incref(copy);
    if (json_object_update_new(
            copy, json_pack("{so sO}", "attributes", shore_json_copy(attributes), "details", details)) != 0)
        return NULL;
    json_object_del(json_object_get(copy, "attributes"), ORIGIN_ATTRIBUTE);
    return json_incref(copy);
}

/* The name that the column would have had, if it is still that with underscores added; else its own. */
static const char *wanted_name(json_t *attribute, const char *column)
{
    const char *name = shore_type_text(attribute, "name");
    size_t length = strlen(name);

    bool fits = length > 0 && strncmp(column, name, length) == 0 && column[length + strspn(column + length, "_")] == 0;
    return fits ? name : column;
}

/* How much of the name is left before ".A.B" for the members A and B; 0 if it does not end so. */
static size_t strip_members(const char *name, json_t *member)
{
    size_t length = strlen(name);

    for (size_t i = json_array_size(member); i-- > 0;) {
        json_t *part = json_array_get(member, i);
        size_t size = json_string_length(part);
        if (size == 0 || size >= length || name[length - size - 1] != '.' ||
            memcmp(name + length - size, json_string_value(part), size) != 0)
            return 0;
        length -= size + 1;
    }
    return length;
}

static void read_axes(struct origin *origin, json_t *attribute, const shore_box *column)
{
    uint64_t axes = (uint64_t)json_integer_value(json_object_get(attribute, "element_axes"));
    const char *space = shore_type_text(attribute, "space");

    origin->rank = column->rank;
    if (axes < column->rank && shore_product(column->count + column->rank - axes, (uint32_t)axes) > 0)
        origin->rank -= (uint32_t)axes;
    origin->is_scalar = origin->rank == 1 && column->count[0] == 1 && strcmp(space, "scalar") == 0;
    origin->is_null = origin->rank == 1 && column->count[0] == 0 && strcmp(space, "null") == 0;
}

static bool suits(enum encoding encoding, shore_datatype datatype, bool fixed_width)
{
    switch (encoding) {
    case ENCODING_PADDED:
        return is_variable(datatype);
    case ENCODING_OPAQUE:
        return datatype == SHORE_BYTES;
    case ENCODING_POINTER:
        return is_variable(datatype) && !fixed_width;
    case ENCODING_UCS4:
        return datatype == SHORE_STRING && fixed_width;
    default:
        return false;
    }
}

struct origin origin_read(json_t *attribute, const struct window *column, bool fixed_width)
{
    struct origin origin = {
        .member = json_object_get(attribute, "member"),
        .encoding = encoding_named(shore_type_text(attribute, "encoding")),
        .width = (size_t)MAX(json_integer_value(json_object_get(attribute, "width")), 0),
        .details = json_object_get(attribute, "details"),
    };

    const char *name = wanted_name(attribute, column->column);
    origin.name_length = strip_members(name, origin.member);
    if (origin.name_length == 0 || json_array_size(origin.member) == 0) {
        origin.member = NULL;
        origin.name_length = strlen(name);
    }
    if (!suits(origin.encoding, column->datatype, fixed_width))
        origin.encoding = usual_encoding(column->datatype, fixed_width);
    read_axes(&origin, attribute, &column->box);
    return origin;
}
