/* Flattens the type of a dataset's records into fields, each of which is one column. */
#include "record.h"

#include <sys/param.h>

#include <shore/builtin/json.h>

#include "array/boxes.h"
#include "join.h"
#include "output.h"

enum {
    MAX_RECORD_SIZE = 1 << 30
};

static const char *const encoding_names[] = {
    [ENCODING_HALF] = "half",     [ENCODING_PADDED] = "padded",   [ENCODING_UCS4] = "ucs4",
    [ENCODING_OPAQUE] = "opaque", [ENCODING_POINTER] = "pointer", [ENCODING_SEQUENCE] = "sequence",
};

const char *encoding_name(enum encoding encoding)
{
    return encoding_names[encoding];
}

enum encoding encoding_named(const char *name)
{
    for (size_t i = ENCODING_HALF; i < SHORE_COUNT(encoding_names); i++) {
        if (strcmp(name, encoding_names[i]) == 0)
            return (enum encoding)i;
    }
    return ENCODING_NATIVE;
}

struct flattening {
    struct record *record;
    uint32_t spare_axes; /* that a column has room for, beside the dataset's own */
    const char *kind;
    const char *place;
};

static bool add_axes(struct field *field, json_t *type, uint32_t spare_axes)
{
    json_t *shape = json_object_get(type, "shape");
    size_t stride = field->width;

    if (field->rank + json_array_size(shape) > spare_axes)
        return false;
    for (size_t axis = json_array_size(shape); axis-- > 0;) {
        field->shape[field->rank + axis] = (uint64_t)json_integer_value(json_array_get(shape, axis));
        field->stride[field->rank + axis] = stride;
        stride *= field->shape[field->rank + axis];
    }
    field->rank += (uint32_t)json_array_size(shape);
    return true;
}

static shore_status add_leaf(struct record *record, const struct field *leaf)
{
    struct field *fields = reallocarray(record->fields, record->count + 1, sizeof *fields);
    if (!fields)
        return fail_memory();
    record->fields = fields;

    struct field *field = &fields[record->count++];
    *field = *leaf;
    field->name = strdup(leaf->name);
    field->member = json_incref(leaf->member);
    field->datatype = shore_datatype_named(shore_type_text(leaf->type, "datatype"));
    field->encoding = encoding_named(shore_type_text(leaf->type, "encoding"));
    field->swapped = json_is_true(json_object_get(leaf->type, "swapped"));

    size_t converted = shore_datatype_size(field->datatype) ? shore_datatype_size(field->datatype) : TEXT_COST;
    if (field->encoding != ENCODING_NATIVE)
        record->cost += shore_product(field->shape, field->rank) * (field->width + converted);
    return field->name ? SHORE_OK : fail_memory();
}

static shore_status flatten(const struct flattening *flattening, struct field field);

static shore_status flatten_member(const struct flattening *flattening, struct field field, json_t *member)
{
    bool in_table = !*field.name;
    SHORE_AUTO_FREE char *name = join(field.name, in_table ? "" : ".", shore_type_text(member, "name"));
    json_auto_t *path = shore_json_copy(field.member);

    if (!name || !path || (!in_table && json_array_append(path, json_object_get(member, "name")) != 0))
        return fail_memory();
    field.name = name;
    field.member = path;
    field.type = member;
    field.offset += (size_t)json_integer_value(json_object_get(member, "offset"));
    return flatten(flattening, field);
}

/* `field` holds what the nodes above its type add up to. */
static shore_status flatten(const struct flattening *flattening, struct field field)
{
    const char *unsupported = shore_type_text(field.type, "unsupported");
    json_t *members = json_object_get(field.type, "members");

    field.width = (size_t)json_integer_value(json_object_get(field.type, "width"));
    if (!add_axes(&field, field.type, flattening->spare_axes))
        unsupported = "so many axes";
    if (members && json_array_size(members) == 0)
        unsupported = "compounds with no members";
    if (*unsupported) {
        output_warning("left out %s%s%s: SHORE has no place for %s", flattening->kind, field.name, flattening->place,
                       unsupported);
        return SHORE_OK;
    }
    if (!members)
        return add_leaf(flattening->record, &field);

    shore_status status = SHORE_OK;
    for (size_t i = 0; status == SHORE_OK && i < json_array_size(members); i++)
        status = flatten_member(flattening, field, json_array_get(members, i));
    return status;
}

shore_status record_init(struct record *record, const shore_dataset *dataset, const char *kind, const char *place)
{
    uint32_t cell_axes = MAX(dataset->rank, 1) - 1;
    size_t size = shore_type_size(dataset->type);
    json_auto_t *path = json_array();

    *record = (struct record){.size = size, .cost = size, .fortran_order = dataset->fortran_order};
    if (size > MAX_RECORD_SIZE)
        return fail(SHORE_TOO_LARGE, "one element of %s%s%s takes more than 1 GiB", kind, dataset->name, place);
    if (cell_axes > SHORE_MAX_DIMS) {
        output_warning("left out %s%s%s: SHORE has no place for so many axes", kind, dataset->name, place);
        return SHORE_OK;
    }
    return flatten(&(struct flattening){record, SHORE_MAX_DIMS - cell_axes, kind, place},
                   (struct field){.name = (char *)dataset->name, .member = path, .type = dataset->type});
}

void record_clear(struct record *record)
{
    for (size_t i = 0; i < record->count; i++) {
        free(record->fields[i].name);
        json_decref(record->fields[i].member);
    }
    free(record->fields);
}

shore_box field_box(const struct field *field, const shore_box *box)
{
    shore_box extended = *box;

    for (uint32_t axis = 0; axis < field->rank; axis++, extended.rank++) {
        extended.start[extended.rank] = 0;
        extended.count[extended.rank] = field->shape[axis];
    }
    return extended;
}

struct strided field_elements(const struct record *record, const struct field *field, const shore_box *box,
                              void *records)
{
    struct strided elements = {(char *)records + field->offset, field->width, box->rank + field->rank};
    size_t stride = record->size;

    memcpy(elements.count, field_box(field, box).count, sizeof elements.count);
    memcpy(elements.stride + box->rank, field->stride, field->rank * sizeof *field->stride);
    for (uint32_t place = 0; place < box->rank; place++) {
        uint32_t axis = record->fortran_order ? place : box->rank - 1 - place;
        elements.stride[axis] = stride;
        stride *= box->count[axis];
    }
    return elements;
}
