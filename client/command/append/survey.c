/* Finds out whether the parts of a column can be joined, and into what. */
#include "survey.h"

#include <sys/param.h>

#include "client/library.h"
#include "dimension.h"
#include "records/origin.h"
#include "records/packing.h"

/* The details of the formats that say what the stored values mean. */
static const char *const meanings[] = {"bitfield", "elements", "enum", "numpy"};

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

static bool have_one_type(const struct survey *survey, const struct piece *part)
{
    json_t *first = json_object_get(origin_in(survey->first.description), "details");
    json_t *other = json_object_get(origin_in(part->description), "details");
    bool same = !survey->is_mixed || survey->datatype;

    for (size_t i = 0; i < SHORE_COUNT(meanings); i++)
        same &= !differ_in(first, other, meanings[i]) && !(survey->is_mixed && json_object_get(first, meanings[i]));
    return same;
}

/* Fails with what keeps a part from being joined with the first. */
static shore_status require_likeness(const struct survey *survey, const struct piece *part)
{
    static const char *const binding[] = {"calendar", "units"};
    const struct piece *first = &survey->first;
    shore_box box = part->window.box;

    if (survey->axis >= 0)
        box.count[survey->axis] = first->window.box.count[survey->axis];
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
    if (survey->axis < 0 && (survey->is_mixed || differ_in(first->description, part->description, "digest")))
        return fail(SHORE_MISMATCH, "its values, and has no axis %s to be joined along",
                    survey->series->dimension ? survey->series->dimension : "at all");
    return have_one_type(survey, part) ? SHORE_OK : fail(SHORE_MISMATCH, "its type or its fill value");
}

/* Unpacking does justice to the attributes that it removes, and ranges that differ are dropped. */
static void compare_attributes(struct survey *survey, const struct piece *part)
{
    json_auto_t *rest =
        survey->is_mixed ? packing_unpacked(part->description, survey->datatype) : json_deep_copy(part->description);

    if (survey->is_mixed)
        json_object_del(json_object_get(rest, "attributes"), "_FillValue");
    for (const char *const *key = packing_range_keys; *key; key++) {
        survey->ranges_differ |=
            part->is_retimed || differ_in(piece_attributes(&survey->first), piece_attributes(part), *key);
        json_object_del(json_object_get(rest, "attributes"), *key);
    }
    survey_attributes(survey->series->differing, survey->first.description, rest);
}

static shore_status survey_part(struct survey *survey, size_t number)
{
    const struct series *series = survey->series;
    AUTO_PIECE part = {0};

    shore_status status = piece_open(&part, series, number, survey->axis < 0);
    if (status != SHORE_OK)
        return status;

    shore_datatype datatype = packing_float(part.description);
    json_int_t width = json_integer_value(json_object_get(origin_in(part.description), "width"));
    survey->is_retimed |= part.is_retimed;
    survey->datatype = survey->datatype && datatype != SHORE_FLOAT32 ? datatype : survey->datatype;
    survey->datatype = survey->datatype && survey->is_retimed ? SHORE_FLOAT64 : survey->datatype;
    survey->is_mixed |= !packing_is_same(survey->first.description, part.description);
    survey->length += part.window.box.count[MAX(survey->axis, 0)];
    survey->width = MAX(survey->width, width);

    status = require_likeness(survey, &part);
    if (status != SHORE_OK)
        return fail(status, "%s/%s differs between %s and %s in %s", series->object, series->column,
                    parts_name(series->parts, series->parts->first), parts_name(series->parts, number),
                    error_message());
    compare_attributes(survey, &part);
    return SHORE_OK;
}

shore_status survey_run(struct survey *survey)
{
    const struct series *series = survey->series;

    survey->datatype = SHORE_FLOAT32;
    survey->axis = dimension_axis(series->first, series->dimension);
    shore_status status = piece_open(&survey->first, series, series->parts->first, survey->axis < 0);
    for (size_t part = series->parts->first; status == SHORE_OK && part <= series->parts->last; part++)
        status = survey_part(survey, part);
    return status;
}
