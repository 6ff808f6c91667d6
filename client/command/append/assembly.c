/* Joins the parts of an append, with their sub-objects, into the whole. */
#include "assembly.h"

#include "client/library.h"
#include "dimension.h"
#include "join.h"
#include "json_keys.h"
#include "output.h"
#include "survey.h"

struct assembly {
    struct series series;
    size_t columns;
};

/* The name of a column or a sub-object that `one` has and `other` lacks, or NULL. Sub-objects are sorted. */
static const char *find_surplus(json_t *one, json_t *other)
{
    json_t *columns = json_object_get(one, "columns");
    json_t *others = json_object_get(other, "objects");
    size_t match = 0;
    size_t index;
    json_t *child;

    for (void *next = json_object_iter(columns); next; next = json_object_iter_next(columns, next)) {
        if (!json_object_get(json_object_get(other, "columns"), json_object_iter_key(next)))
            return json_object_iter_key(next);
    }
    json_array_foreach(json_object_get(one, "objects"), index, child) {
        while (match < json_array_size(others) && !json_equal(child, json_array_get(others, match)))
            match++;
        if (match == json_array_size(others))
            return json_string_value(child);
    }
    return NULL;
}

/* Otherwise the next part's values would lie at different places in them. */
static shore_status require_one_length(const struct series *series, size_t part, json_t *description)
{
    const char *former = NULL;
    json_t *length = NULL;
    const char *name;
    json_t *column;

    json_object_foreach(series->dimension ? json_object_get(description, "columns") : NULL, name, column) {
        int axis = dimension_axis(column, series->dimension);
        if (axis < 0)
            continue;
        json_t *own =
            axis ? json_array_get(json_object_get(column, "shape"), (size_t)axis - 1) : json_object_get(column, "rows");
        if (length && !json_equal(length, own))
            return fail(SHORE_MISMATCH, "%s and %s of %s differ in their length along %s", former, name,
                        parts_name(series->parts, part), series->dimension);
        former = name;
        length = own;
    }
    return SHORE_OK;
}

static shore_status compare(const struct series *series, size_t part, json_t *first)
{
    json_auto_t *description = NULL;

    shore_status status = parts_describe(series->parts, part, series->object, &description);
    if (status != SHORE_OK)
        return status;

    const char *lacking = find_surplus(first, description);
    const char *surplus = find_surplus(description, first);
    if (lacking || surplus)
        return fail(SHORE_MISMATCH, "%s %s %s/%s, unlike %s", parts_name(series->parts, part),
                    lacking ? "lacks" : "has", series->object, lacking ? lacking : surplus,
                    parts_name(series->parts, series->parts->first));
    survey_attributes(series->differing, first, description);
    return require_one_length(series, part, description);
}

static shore_status create_object(const struct series *series, json_t *first)
{
    SHORE_AUTO_FREE char *doid = parts_whole(series->parts, series->object);

    return doid ? library_put(series->parts->store, &(shore_ref){doid}, NULL, NULL,
                              json_pack("{sb sO* sO*}", "draft", true, "attributes",
                                        json_object_get(first, "attributes"), "attribute_types",
                                        json_object_get(first, "attribute_types")))
                : fail_memory();
}

/* The CF conventions let the bounds of a coordinate go without its units. */
static void find_clock(struct series *series, json_t *columns)
{
    const char *name;
    json_t *column;

    series->clock = series->column;
    json_object_foreach(json_object_get(json_object_get(series->first, "attributes"), "units") ? NULL : columns, name,
                        column) {
        json_t *attributes = json_object_get(column, "attributes");
        if (strcmp(shore_type_text(attributes, "bounds"), series->column) == 0 ||
            strcmp(shore_type_text(attributes, "climatology"), series->column) == 0)
            series->clock = name;
    }
    series->units = shore_type_text(json_object_get(json_object_get(columns, series->clock), "attributes"), "units");
}

static shore_status join_object(struct assembly *assembly, const char *object)
{
    struct series series = assembly->series;
    json_auto_t *first = NULL;

    series.object = object;
    shore_status status = parts_describe(series.parts, series.parts->first, object, &first);
    for (size_t part = series.parts->first; status == SHORE_OK && part <= series.parts->last; part++)
        status = compare(&series, part, first);
    if (status == SHORE_OK)
        status = create_object(&series, first);

    json_t *columns = json_object_get(first, "columns");
    assembly->columns += json_object_size(columns);
    for (void *next = json_object_iter(columns); status == SHORE_OK && next;
         next = json_object_iter_next(columns, next)) {
        series.column = json_object_iter_key(next);
        series.first = json_object_iter_value(next);
        find_clock(&series, columns);
        status = series_join(&series);
    }

    json_t *children = json_object_get(first, "objects");
    for (size_t i = 0; status == SHORE_OK && i < json_array_size(children); i++) {
        SHORE_AUTO_FREE char *child = join(object, "/", json_string_value(json_array_get(children, i)));
        status = child ? join_object(assembly, child) : fail_memory();
    }
    return status;
}

shore_status assembly_run(const struct parts *parts, const char *dimension, json_t *steps, json_t **report)
{
    json_auto_t *differing = json_object();
    json_auto_t *dimensions = json_object();
    struct assembly assembly = {{parts, dimension, steps, differing}};

    shore_status status = dimension_choose(parts, dimensions, &assembly.series.dimension);
    if (status == SHORE_OK)
        status = join_object(&assembly, "");
    if (status != SHORE_OK)
        return status;

    SHORE_AUTO_FREE char *names = list_keys(differing);
    if (names && *names)
        output_warning("these attributes differ between the files, and stay as in %s: %s",
                       parts_name(parts, parts->first), names);
    *report = json_pack("{ss? sI}", "along", assembly.series.dimension, "columns", (json_int_t)assembly.columns);
    return *report ? SHORE_OK : fail_memory();
}
