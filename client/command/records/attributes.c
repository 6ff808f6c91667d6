/* Converts between a file's attributes, which are small datasets, and the typed JSON attributes of a store. */
#include "attributes.h"

#include <sys/param.h>

#include <shore/builtin/json.h>

#include "array/boxes.h"
#include "array/values.h"
#include "decode.h"
#include "encode.h"
#include "join.h"
#include "output.h"

/* As JSON, an element takes about a hundred bytes of memory. */
enum {
    MAX_ELEMENTS = 1 << 18
};

/* Takes over `value` and `type`, which is NULL for none. */
static shore_status set(json_t *metadata, const char *name, json_t *value, json_t *type)
{
    json_auto_t *addition = json_pack("{s{so} s{so*}}", "attributes", name, value, "attribute_types", name, type);

    return json_object_update_recursive(metadata, addition) == 0 ? SHORE_OK : fail_memory();
}

static shore_status add_field(json_t *metadata, const shore_dataset *attribute, const struct record *record,
                              void *records)
{
    const struct field *field = record->fields;
    shore_box whole = box_of_dataset(attribute);
    shore_box box = field_box(field, &whole);
    const uint64_t *shape = box.count + (attribute->rank == 0);
    uint32_t rank = attribute->rank + field->rank;
    struct strided source = field_elements(record, field, &whole, records);
    AUTO_ELEMENTS elements = {0};

    shore_status status = decode(field, &source, &elements);
    if (status != SHORE_OK)
        return status;

    bool plain = field->encoding == ENCODING_POINTER && elements.datatype == SHORE_STRING && elements.count > 0;
    json_t *type = plain ? NULL
                         : json_pack("{ss so}", "datatype", shore_datatype_name(elements.datatype), "shape",
                                     shore_shape_to_json(shape, rank));
    return set(metadata, field->name, value_of_elements(&elements, shape, rank), type);
}

/* Why the attribute has no place, or NULL. */
static const char *obstacle(const shore_dataset *attribute, const struct field *field)
{
    json_auto_t *name = json_string(attribute->name);
    shore_box whole = box_of_dataset(attribute);
    shore_box box = field_box(field, &whole);

    if (!name)
        return "its name is not UTF-8";
    if (attribute->rank + field->rank > SHORE_MAX_DIMS)
        return "it has too many axes";

    /* An empty list is an element too. */
    for (uint32_t axis = 0; axis < box.rank; axis++)
        box.count[axis] = MAX(box.count[axis], 1);
    return box_records(&box) > MAX_ELEMENTS ? "it has too many elements for an attribute" : NULL;
}

shore_status attribute_add(json_t *metadata, const char *owner, const shore_dataset *attribute, void *records)
{
    SHORE_AUTO_FREE char *place = join(" of", " ", owner);
    AUTO_RECORD record = {0};
    char nothing;

    if (json_object_get(attribute->type, "members")) {
        output_warning("left out the attribute %s of %s: SHORE has no place for compound attributes", attribute->name,
                       owner);
        return SHORE_OK;
    }

    shore_status status = place ? record_init(&record, attribute, "the attribute ", place) : fail_memory();
    if (status != SHORE_OK || record.count == 0)
        return status;

    const char *reason = obstacle(attribute, record.fields);
    if (reason) {
        output_warning("left out the attribute %s%s: %s", attribute->name, place, reason);
        return SHORE_OK;
    }
    if (attribute->is_null)
        return set(metadata, attribute->name, json_null(), NULL);
    return add_field(metadata, attribute, &record, records ? records : &nothing);
}

/* Bytes that look like text in some other character set go back as text. */
static enum encoding choose_encoding(const struct elements *elements, bool typed)
{
    if (!is_variable(elements->datatype))
        return ENCODING_NATIVE;

    bool has_zero = memchr(elements->data, 0, elements->size);
    if (elements->datatype == SHORE_STRING)
        return typed || has_zero ? ENCODING_PADDED : ENCODING_POINTER;

    json_auto_t *text = json_stringn(elements->data, elements->size);
    if (!text && !has_zero)
        return ENCODING_PADDED;
    bool uniform = elements->size > 0 && encode_width(ENCODING_OPAQUE, elements) * elements->count == elements->size;
    return uniform ? ENCODING_OPAQUE : ENCODING_SEQUENCE;
}

struct visitor {
    const char *owner;
    shore_attribute_function *visit;
    void *context;
};

static shore_status visit_elements(const struct visitor *visitor, const char *name, struct elements *elements,
                                   const shore_box *shape, bool typed)
{
    enum encoding encoding = choose_encoding(elements, typed);
    size_t longest = encoding == ENCODING_NATIVE ? 0 : encode_width(encoding, elements);
    json_auto_t *type = encode_type(elements->datatype, encoding, longest);
    shore_dataset attribute = {name, type, .rank = shape->rank};
    AUTO_RECORD record = {0};

    memcpy(attribute.shape, shape->count, sizeof attribute.shape);
    shore_status status = type ? record_init(&record, &attribute, "the attribute ", "") : fail_memory();
    if (status != SHORE_OK || record.count == 0)
        return status;

    SHORE_AUTO_FREE void *records = calloc(elements->count + 1, record.size);
    if (!records)
        return fail_memory();

    shore_box whole = box_of_dataset(&attribute);
    struct strided target = field_elements(&record, record.fields, &whole, records);
    status = encode(record.fields, elements, &target);
    return status == SHORE_OK ? visitor->visit(visitor->context, &attribute, records) : status;
}

static shore_status visit_value(const struct visitor *visitor, const char *name, json_t *value, json_t *type)
{
    if (json_is_null(value)) {
        json_auto_t *text = encode_type(SHORE_STRING, ENCODING_PADDED, 0);
        return visitor->visit(visitor->context, &(shore_dataset){name, text, .is_null = true}, NULL);
    }

    shore_datatype datatype = type ? shore_datatype_named(shore_type_text(type, "datatype")) : value_datatype(value);
    shore_box shape = type ? shape_from_json(json_object_get(type, "shape")) : value_shape(value, datatype);
    AUTO_ELEMENTS elements = {0};

    shore_status status = datatype ? value_parse(value, datatype, &shape, &elements) : SHORE_MISMATCH;
    if (status != SHORE_MISMATCH)
        return status == SHORE_OK ? visit_elements(visitor, name, &elements, &shape, type != NULL) : status;

    output_warning("wrote the attribute %s of %s as JSON text, since it is no array", name, visitor->owner);
    SHORE_AUTO_FREE char *text = shore_json_text(value, JSON_ENCODE_ANY);
    json_auto_t *string = json_string(text);
    return string ? visit_value(visitor, name, string, NULL) : fail_memory();
}

shore_status attribute_each(json_t *metadata, const char *owner, shore_attribute_function *visit, void *context)
{
    const struct visitor visitor = {owner, visit, context};
    const char *name;
    json_t *value;

    json_object_foreach(json_object_get(metadata, "attributes"), name, value) {
        json_t *type = json_object_get(json_object_get(metadata, "attribute_types"), name);
        shore_status status = visit_value(&visitor, name, value, type);
        if (status != SHORE_OK)
            return status;
    }
    return SHORE_OK;
}
