/* Finds out whether the parts of a column can be joined, and into what. */
#include "survey.h"

#include <sys/param.h>

#include "library.h"
#include "records/origin.h"
#include "records/packing.h"

/* The details of the formats that say what the stored values mean. */
static const char *const meanings[] = {"bitfield", "elements", "enum", "numpy"};

int survey_axis(json_t *description, const char *dimension)
{
    size_t axis;
    json_t *name;

    if (!dimension)
        return strcmp(shore_type_text(origin_in(description), "space"), "scalar") == 0 ? -1 : 0;
    json_array_foreach(json_object_get(description, "dimensions"), axis, name) {
        if (json_is_string(name) && strcmp(json_string_value(name), dimension) == 0)
            return (int)axis;
    }
    return -1;
}

static bool differ_in(json_t *one, json_t *other, const char *key)
{
    return json_object_get(one, key) != json_object_get(other, key) &&
           !json_equal(json_object_get(one, key), json_object_get(other, key));
}

void survey_attributes(json_t *differing, json_t *first, json_t *other)
{
    json_t *attributes = json_object_get(other, "attributes");

    for (void *next = json_object_iter(attributes); next; next = json_object_iter_next(attributes, next)) {
        const char *name = json_object_iter_key(next);
        if (strcmp(name, ORIGIN_ATTRIBUTE) != 0 && differ_in(json_object_get(first, "attributes"), attributes, name))
            json_object_set(differing, name, json_true());
    }
}

static bool have_one_type(const struct plan *plan, const struct piece *part)
{
    json_t *first = json_object_get(origin_in(plan->first.description), "details");
    json_t *other = json_object_get(origin_in(part->description), "details");
    bool same = !plan->is_mixed || plan->datatype;

    for (size_t i = 0; i < SHORE_COUNT(meanings); i++)
        same &= !differ_in(first, other, meanings[i]) && !(plan->is_mixed && json_object_get(first, meanings[i]));
    return same;
}

/* Fails with what keeps a part from being joined with the first. */
static shore_status require_likeness(const struct plan *plan, const struct piece *part)
{
    static const char *const binding[] = {"calendar", "units"};
    const struct piece *first = &plan->first;
    shore_box box = part->window.box;

    if (plan->axis >= 0)
        box.count[plan->axis] = first->window.box.count[plan->axis];
    if (differ_in(first->description, part->description, "dimensions"))
        return fail(SHORE_MISMATCH, "its dimensions");
    if (box.rank != first->window.box.rank || memcmp(box.count, first->window.box.count, sizeof box.count) != 0)
        return fail(SHORE_MISMATCH, "its shape");
    for (size_t i = 0; i < SHORE_COUNT(binding); i++) {
        if (differ_in(piece_attributes(first), piece_attributes(part), binding[i]))
            return fail(SHORE_MISMATCH, "its %s, \"%s\" and \"%s\", which SHORE cannot convert", binding[i],
                        shore_type_text(piece_attributes(first), binding[i]),
                        shore_type_text(piece_attributes(part), binding[i]));
    }
    if (plan->axis < 0 && (plan->is_mixed || differ_in(first->description, part->description, "digest")))
        return fail(SHORE_MISMATCH, "its values, and has no axis %s to be joined along",
                    plan->series->dimension ? plan->series->dimension : "at all");
    return have_one_type(plan, part) ? SHORE_OK : fail(SHORE_MISMATCH, "its type or its fill value");
}

/* Unpacking does justice to the attributes that it removes, and ranges that differ are dropped. */
static void compare_attributes(struct plan *plan, const struct piece *part)
{
    json_auto_t *rest =
        plan->is_mixed ? packing_unpacked(part->description, plan->datatype) : json_deep_copy(part->description);

    if (plan->is_mixed)
        json_object_del(json_object_get(rest, "attributes"), "_FillValue");
    for (const char *const *key = packing_range_keys; *key; key++) {
        plan->ranges_differ |=
            part->is_retimed || differ_in(piece_attributes(&plan->first), piece_attributes(part), *key);
        json_object_del(json_object_get(rest, "attributes"), *key);
    }
    survey_attributes(plan->series->differing, plan->first.description, rest);
}

static shore_status survey_part(struct plan *plan, size_t number)
{
    const struct series *series = plan->series;
    AUTO_PIECE part = {0};

    shore_status status = piece_open(&part, series, number, plan->axis < 0);
    if (status != SHORE_OK)
        return status;

    shore_datatype datatype = packing_float(part.description);
    json_int_t width = json_integer_value(json_object_get(origin_in(part.description), "width"));
    plan->is_retimed |= part.is_retimed;
    plan->datatype = plan->datatype && datatype != SHORE_FLOAT32 ? datatype : plan->datatype;
    plan->datatype = plan->datatype && plan->is_retimed ? SHORE_FLOAT64 : plan->datatype;
    plan->is_mixed |= !packing_is_same(plan->first.description, part.description);
    plan->length += part.window.box.count[MAX(plan->axis, 0)];
    plan->width = MAX(plan->width, width);

    status = require_likeness(plan, &part);
    if (status != SHORE_OK)
        return fail(status, "%s/%s differs between %s and %s in %s", series->object, series->column,
                    parts_name(series->parts, series->parts->first), parts_name(series->parts, number),
                    error_message());
    compare_attributes(plan, &part);
    return SHORE_OK;
}

shore_status survey_run(struct plan *plan)
{
    const struct series *series = plan->series;

    plan->datatype = SHORE_FLOAT32;
    plan->axis = survey_axis(series->first, series->dimension);
    shore_status status = piece_open(&plan->first, series, series->parts->first, plan->axis < 0);
    for (size_t part = series->parts->first; status == SHORE_OK && part <= series->parts->last; part++)
        status = survey_part(plan, part);
    return status;
}
