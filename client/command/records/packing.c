/* What the numbers of a column stand for, by the attributes of the CF conventions. */
#include "packing.h"

#include <float.h>
#include <math.h>

#include "origin.h"

static const char *const packing_keys[] = {"scale_factor", "add_offset", "_FillValue", "missing_value", "_Unsigned"};
const char *const packing_range_keys[] = {"valid_range", "valid_min", "valid_max", NULL};

struct packing {
    double scale;
    double offset;
    double wrap; /* is added to a negative number that stands for an unsigned one */
    double lowest;
    double highest;
};

/* The stored numbers that stand for missing values. */
struct marks {
    double *all; /* or NULL, to count them only */
    size_t count;
};

static json_t *attribute_of(json_t *description, const char *key)
{
    return json_object_get(json_object_get(description, "attributes"), key);
}

static shore_datatype datatype_of(json_t *description)
{
    return shore_datatype_named(shore_type_text(description, "datatype"));
}

/* A typed attribute spells out NaN and the infinities. */
static double number_of(json_t *value, double otherwise)
{
    if (json_is_array(value))
        return number_of(json_array_get(value, 0), otherwise);
    if (json_is_string(value))
        return strtod(json_string_value(value), NULL);
    return json_is_number(value) ? json_number_value(value) : otherwise;
}

/* A range of integers is of the stored numbers. One of floats is of the values, and still holds after unpacking. */
static json_t *stored_range(json_t *description, const char *key)
{
    json_t *range = attribute_of(description, key);
    bool is_whole = json_is_integer(json_is_array(range) ? json_array_get(range, 0) : range);

    return is_whole && !is_float(datatype_of(description)) ? range : NULL;
}

static double unwrap(const struct packing *packing, double stored)
{
    return stored < 0 ? stored + packing->wrap : stored;
}

static void add_marks(struct marks *marks, json_t *given, const struct packing *packing, shore_datatype datatype)
{
    for (size_t i = 0; i < json_array_size(given); i++)
        add_marks(marks, json_array_get(given, i), packing, datatype);
    if (!given || json_is_array(given))
        return;

    double mark = unwrap(packing, number_of(given, NAN));
    if (marks->all)
        marks->all[marks->count] = datatype == SHORE_FLOAT32 ? (float)mark : mark;
    marks->count++;
}

static struct marks list_marks(json_t *description, const struct packing *packing, double *room)
{
    shore_datatype datatype = datatype_of(description);
    json_t *fill = attribute_of(description, "_FillValue");
    struct marks marks = {0};

    marks.all = room;
    add_marks(&marks, fill ? fill : shore_type_detail(origin_in(description), "default_fill"), packing, datatype);
    add_marks(&marks, attribute_of(description, "missing_value"), packing, datatype);
    return marks;
}

static struct packing packing_of(json_t *description)
{
    shore_datatype datatype = datatype_of(description);
    bool is_unsigned =
        strcasecmp(shore_type_text(json_object_get(description, "attributes"), "_Unsigned"), "true") == 0;
    struct packing packing = {
        number_of(attribute_of(description, "scale_factor"), 1), number_of(attribute_of(description, "add_offset"), 0),
        is_unsigned && !is_float(datatype) ? ldexp(1, 8 * (int)shore_datatype_size(datatype)) : 0};
    json_t *range = stored_range(description, "valid_range");

    packing.lowest = unwrap(&packing, number_of(range ? range : stored_range(description, "valid_min"), -INFINITY));
    packing.highest = unwrap(
        &packing, number_of(range ? json_array_get(range, 1) : stored_range(description, "valid_max"), INFINITY));
    return packing;
}

bool packing_rescale(json_t *description, double scale, double offset)
{
    const struct packing packing = packing_of(description);

    return json_object_update_new(json_object_get(description, "attributes"),
                                  json_pack("{sf sf}", "scale_factor", packing.scale * scale, "add_offset",
                                            packing.offset * scale + offset)) == 0;
}

bool packing_is_same(json_t *one, json_t *other)
{
    bool is_same = datatype_of(one) == datatype_of(other);

    for (size_t i = 0; i < SHORE_COUNT(packing_keys); i++) {
        json_t *values[] = {attribute_of(one, packing_keys[i]), attribute_of(other, packing_keys[i])};
        is_same &= values[0] == values[1] || json_equal(values[0], values[1]);
    }
    return is_same;
}

shore_datatype packing_float(json_t *description)
{
    const struct packing packing = packing_of(description);
    double steps = fabs(packing.offset / packing.scale) + UINT16_MAX;

    switch (datatype_of(description)) {
    case SHORE_INT8:
    case SHORE_UINT8:
    case SHORE_INT16:
    case SHORE_UINT16:
        return steps * FLT_EPSILON < 1 ? SHORE_FLOAT32 : SHORE_FLOAT64;
    case SHORE_FLOAT32:
        return packing.scale == 1 && packing.offset == 0 ? SHORE_FLOAT32 : SHORE_FLOAT64;
    case SHORE_INT32:
    case SHORE_UINT32:
    case SHORE_INT64:
    case SHORE_UINT64:
    case SHORE_FLOAT64:
        return SHORE_FLOAT64;
    default:
        return 0;
    }
}

static void remove_attribute(json_t *description, const char *key)
{
    json_object_del(json_object_get(description, "attributes"), key);
    json_object_del(json_object_get(description, "attribute_types"), key);
}

json_t *packing_unpacked(json_t *description, shore_datatype datatype)
{
    const char *name = shore_datatype_name(datatype);
    json_auto_t *unpacked = json_deep_copy(description);
    json_auto_t *changes = json_pack("{ss s{ss} s{s{ss s[]}}}", "datatype", name, "attributes", "_FillValue", "NaN",
                                     "attribute_types", "_FillValue", "datatype", name, "shape");

    for (size_t i = 0; i < SHORE_COUNT(packing_keys); i++)
        remove_attribute(unpacked, packing_keys[i]);
    for (const char *const *key = packing_range_keys; *key; key++) {
        if (stored_range(description, *key))
            remove_attribute(unpacked, *key);
    }
    return json_object_update_recursive(unpacked, changes) == 0 ? json_incref(unpacked) : NULL;
}

static double value_of(const struct packing *packing, const struct marks *marks, double number)
{
    double stored = unwrap(packing, number);
    bool is_missing = stored < packing->lowest || stored > packing->highest;

    for (size_t i = 0; i < marks->count; i++)
        is_missing |= stored == marks->all[i];
    return is_missing ? NAN : stored * packing->scale + packing->offset;
}

shore_status packing_unpack(json_t *description, const struct elements *stored, struct elements *values)
{
    const struct packing packing = packing_of(description);
    SHORE_AUTO_FREE double *room = calloc(list_marks(description, &packing, NULL).count + 1, sizeof *room);

    if (!room)
        return fail_memory();
    const struct marks marks = list_marks(description, &packing, room);

    values->count = stored->count;
    values->size = stored->count * shore_datatype_size(values->datatype);
    values->data = values->memory = malloc(values->size + 1);
    if (!values->data)
        return fail_memory();

    for (uint64_t i = 0; i < stored->count; i++) {
        double value = value_of(&packing, &marks, element_number(stored, i));
        if (values->datatype == SHORE_FLOAT32)
            ((float *)values->memory)[i] = (float)value;
        else
            ((double *)values->memory)[i] = value;
    }
    return SHORE_OK;
}
