/* The shape and the labels of a reduction's result. */
#include "labels.h"

#include <sys/param.h>

#include "../common/dimension.h"
#include "../common/texts.h"
#include "../common/values.h"

#define STATISTIC "statistic"
#define STATISTIC_UNITS "statistic_units"

/* A read of so many cells wastes little at the edges of the input's blocks. */
enum {
    GRAIN_CELLS = 65536
};

/* The labels' list has room. */
static void add_coordinate(shore_labels *labels, const char *name, const shore_source *coordinate)
{
    ((shore_coordinate *)labels->coordinates)[labels->coordinate_count++] = (shore_coordinate){name, coordinate};
}

static shore_status add_texts(shore_task *task, shore_labels *labels, const char *name, const char *dimension,
                              json_t *list)
{
    const shore_source *source = texts_open(task, name, dimension, list);

    add_coordinate(labels, name, source);
    return source ? SHORE_OK : SHORE_NO_MEMORY;
}

shore_status labels_drop_axis(shore_task *task, const struct reduction *reduction, shore_source *cells)
{
    const shore_source *input = reduction->input;
    const shore_labels *labels = &input->labels;

    *cells = (shore_source){.layout.ndim = MAX(input->layout.ndim, 1) - 1, .rows = 1, .labels = *labels};
    memset(cells->labels.axes, 0, sizeof cells->labels.axes);
    for (uint32_t axis = 0; axis < input->layout.ndim; axis++) {
        uint32_t own = axis + (axis >= reduction->axis);

        shore_set_axis_length(cells, axis, shore_axis_length(input, own));
        cells->labels.axes[axis] = labels->axes[own];
    }

    /* There may come one for the groups, and two for the statistics. */
    cells->labels.coordinates =
        task->host->allocate(task->arena, (labels->coordinate_count + 3) * sizeof(shore_coordinate));
    cells->labels.coordinate_count = 0;
    for (size_t i = 0; cells->labels.coordinates && i < labels->coordinate_count; i++) {
        if (shore_axis_named(labels->coordinates[i].source, labels->axes[reduction->axis].name) < 0)
            add_coordinate(&cells->labels, labels->coordinates[i].name, labels->coordinates[i].source);
    }
    return cells->labels.coordinates ? SHORE_OK : SHORE_NO_MEMORY;
}

shore_status labels_of_groups(shore_task *task, const struct reduction *reduction, const shore_source **coordinate)
{
    const struct groups *groups = &reduction->groups;
    shore_cells described = {SHORE_FLOAT64, .data = groups->numbers ? groups->numbers : groups->origins,
                             .size = groups->count * sizeof(double)};
    const shore_cells *cells = task->host->duplicate(task->arena, &described, sizeof described);

    shore_status status =
        cells ? task->core->open_given(task->arena, cells, groups->count, NULL, coordinate) : SHORE_NO_MEMORY;
    shore_source *labelled = status == SHORE_OK ? task->core->relabel(task, *coordinate) : NULL;
    if (!labelled)
        return SHORE_NO_MEMORY;

    *coordinate = labelled;
    labelled->pointwise = false;
    labelled->labels = dimension_coordinate(reduction->input, reduction->axis)->labels;
    labelled->labels.axes[0].pick = NULL;
    if (groups->numbers) {
        labelled->labels.attribute_types = NULL;
        labelled->labels.attributes =
            task->host->keep(task->arena, json_pack("{s:O}", "long_name", json_object_get(reduction->step, "by")));
        return labelled->labels.attributes ? SHORE_OK : SHORE_NO_MEMORY;
    }
    status = values_label(task, labelled);
    json_object_del(labelled->labels.attributes, "bounds");
    return status;
}

/* A new string, which is empty if they are not known. */
static json_t *units_of(const struct reduction *reduction, const struct function *function)
{
    const char *units = attribute_text(reduction->input, "units");
    const shore_source *coordinate = dimension_coordinate(reduction->input, reduction->axis);
    const char *step = coordinate ? attribute_text(coordinate, "units") : "";
    const char *since = strcasestr(step, " since ");

    if (function->units >= UNITS_NONE || !*units)
        return json_string(function->units >= UNITS_NONE ? "1" : "");
    if (function->units == UNITS_SQUARED)
        return json_sprintf(strpbrk(units, " ./^-0123456789") ? "(%s)^2" : "%s^2", units);
    if (function->units == UNITS_PER_TIME && *step)
        return json_sprintf(since || !strpbrk(step, " ./") ? "%s/%.*s" : "%s/(%.*s)", units,
                            (int)(since ? since - step : (ptrdiff_t)strlen(step)), step);
    return json_string(units);
}

static int describe_method(const struct reduction *reduction, json_t *attributes)
{
    const char *earlier = attribute_text(reduction->input, "cell_methods");
    const char *dimension = reduction->input->labels.axes[reduction->axis].name;
    const char *method = reduction->statistics->function->method;

    json_object_del(attributes, "cell_methods");
    if (!dimension || !method || reduction->statistic_count > 1)
        return 0;
    return json_object_set_new(attributes, "cell_methods",
                               json_sprintf("%s%s%s: %s", earlier, *earlier ? " " : "", dimension, method));
}

/* Statistics whose units differ have them as a second coordinate. */
static shore_status describe_values(shore_task *task, struct reduction *reduction, const char *dimension)
{
    shore_labels *labels = &reduction->source.labels;
    json_t *names = task->host->keep(task->arena, json_array());
    json_t *units = task->host->keep(task->arena, json_array());
    bool alike = true;
    bool same_quantity = true;

    int failed = values_label(task, &reduction->source) != SHORE_OK || describe_method(reduction, labels->attributes);
    for (size_t i = 0; i < reduction->statistic_count; i++) {
        failed |= json_array_append_new(names, json_string(reduction->statistics[i].name));
        failed |= json_array_append_new(units, units_of(reduction, reduction->statistics[i].function));
        alike &= json_equal(json_array_get(units, i), json_array_get(units, 0));
        same_quantity &= reduction->statistics[i].function->units == UNITS_SAME;
    }
    json_object_del(labels->attributes, "units");
    if (alike && json_string_length(json_array_get(units, 0)) > 0)
        failed |= json_object_set(labels->attributes, "units", json_array_get(units, 0));
    if (!same_quantity) {
        json_object_del(labels->attributes, "standard_name");
        json_object_del(labels->attributes, "long_name");
    }

    shore_status status = failed ? shore_out_of_memory(task) : SHORE_OK;
    if (status == SHORE_OK && dimension)
        status = add_texts(task, labels, dimension, dimension, names);
    return status == SHORE_OK && dimension && !alike ? add_texts(task, labels, STATISTIC_UNITS, dimension, units)
                                                     : status;
}

static void choose_grain(struct reduction *reduction, uint32_t axes)
{
    const shore_source *input = reduction->input;
    uint64_t *grain = reduction->source.grain;
    uint64_t wanted = GRAIN_CELLS;

    for (int axis = (int)input->layout.ndim; axis >= 0; axis--) {
        uint32_t own = (uint32_t)axis - (!reduction->grouped && (uint32_t)axis > reduction->axis);
        uint64_t length =
            (uint32_t)axis > reduction->axis ? MAX(MIN(shore_axis_length(input, (uint32_t)axis), wanted), 1) : 1;

        if ((uint32_t)axis != reduction->axis)
            grain[own] = roundup(length, MAX(input->grain[axis], 1));
        wanted /= length;
    }
    if (reduction->grouped)
        grain[reduction->axis] = reduction->groups.count;
    if (reduction->listed)
        grain[axes - 1] = reduction->outputs;
}

static shore_status keep_axis(shore_task *task, struct reduction *reduction)
{
    const shore_source *input = reduction->input;
    shore_source *result = &reduction->source;
    const shore_source *coordinate = NULL;

    result->layout = input->layout;
    result->rows = input->rows;
    shore_set_axis_length(result, reduction->axis, reduction->groups.count);
    memcpy(result->labels.axes, input->labels.axes, sizeof result->labels.axes);
    result->labels.axes[reduction->axis].pick = NULL;

    shore_status status = labels_of_groups(task, reduction, &coordinate);
    add_coordinate(&result->labels, input->labels.axes[reduction->axis].name, coordinate);
    return status;
}

shore_status labels_of_result(shore_task *task, const shore_source *cells, struct reduction *reduction)
{
    shore_source *result = &reduction->source;
    uint32_t axes = reduction->input->layout.ndim + reduction->grouped + reduction->listed;
    bool counts = reduction->product == PRODUCT_STATISTICS;

    if (axes > SHORE_COLUMN_AXES)
        return task->host->fail(SHORE_TOO_LARGE, "the cells of the result would have more than %d axes",
                                SHORE_MAX_DIMS);
    *result = *cells;
    shore_status status = reduction->grouped ? keep_axis(task, reduction) : SHORE_OK;

    /* The result of another list of functions has that dimension already. */
    const char *dimension = reduction->listed && shore_axis_named(result, STATISTIC) < 0 ? STATISTIC : NULL;
    if (reduction->listed) {
        result->layout.ndim = axes - 1;
        shore_set_axis_length(result, axes - 1, reduction->outputs);
        result->labels.axes[axes - 1] = (shore_axis){dimension};
    }
    for (size_t i = 0; i < reduction->statistic_count; i++)
        counts &= reduction->statistics[i].function->units == UNITS_COUNT;
    result->layout.datatype = counts ? SHORE_INT64 : SHORE_FLOAT64;
    result->element_size = sizeof(number);
    choose_grain(reduction, axes);
    return status == SHORE_OK && reduction->product == PRODUCT_STATISTICS ? describe_values(task, reduction, dimension)
                                                                          : status;
}
