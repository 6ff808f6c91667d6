/* The step `reduce`: statistics along one axis, of all of it or of each year, month or day. */
#include <math.h>
#include <sys/param.h>

#include "../common/dimension.h"
#include "../common/fragment.h"
#include "../common/step.h"
#include "../common/values.h"
#include "labels.h"
#include "threshold.h"

/* For functions that need it whole in memory. */
#define LONGEST_SERIES (UINT64_C(1) << 30)

static shore_status read_reduced(const shore_source *source, const shore_range *region, shore_cells *cells)
{
    const struct reduction *reduction = (const struct reduction *)source;
    struct reading reading = {reduction, 1 + reduction->input->layout.ndim, .outputs = {0, 1, 1},
                              .result = cells->data};
    SHORE_AUTO_FREE double *thresholds = NULL;

    for (uint32_t axis = 0; axis < reading.axes; axis++)
        reading.region[axis] = axis == reduction->axis && !reduction->grouped ? (shore_range){0, 1, 1} : *region++;
    if (reduction->listed)
        reading.outputs = *region;

    shore_status status = reduction->thresholds ? threshold_load(&reading, &thresholds) : SHORE_OK;
    reading.thresholds = thresholds;
    return status == SHORE_OK ? reduction->method(&reading) : status;
}

static bool needs_series(const struct reduction *reduction)
{
    bool needed = false;

    for (size_t i = 0; i < reduction->statistic_count; i++)
        needed |= !reduction->statistics[i].function->of_sums;
    return needed;
}

static bool is_windowed(const struct reduction *reduction)
{
    return reduction->statistic_count == 1 && is_percentile(reduction->statistics->function);
}

/* The step does a fragment's part, for the owner. That of a percentile has a `window`: the quantiles at its ends. */
static shore_status plan_part(shore_task *task, struct reduction *reduction)
{
    json_t *window = json_object_get(reduction->step, "window");
    const shore_row_set *rows = NULL;
    double end = json_number_value(json_array_get(window, 1));

    reduction->window_start = json_number_value(json_array_get(window, 0));
    if (reduction->axis != 0 || (window ? !is_windowed(reduction) : needs_series(reduction)) ||
        reduction->window_start < 0 || reduction->window_start >= 1 || end < reduction->window_start || end > 1)
        return task->host->fail(SHORE_INVALID,
                                "\"fragment\" and \"window\" are for the daemons of a partitioned object");

    shore_status status = fragment_find_rows(task, reduction->step, reduction->input, &rows);
    if (status == SHORE_OK)
        status = groups_restrict(task, rows, &reduction->groups);
    if (status != SHORE_OK)
        return status;

    reduction->listed = true;
    reduction->product = window ? PRODUCT_WINDOW : PRODUCT_FIELDS;
    reduction->outputs =
        window ? 3 + (uint64_t)ceil((end - reduction->window_start) * (double)groups_longest(&reduction->groups))
               : (uint64_t)__builtin_popcount(fields_sent(reduction));
    return SHORE_OK;
}

/* What cannot be merged from parts needs the values themselves. */
static shore_status plan_fragments(shore_task *task, struct reduction *reduction)
{
    const shore_source *input = reduction->input;
    bool windowed = is_windowed(reduction);

    if (needs_series(reduction) && !windowed)
        return task->core->gather(task, &reduction->input);

    reduction->method = windowed ? reduce_fragment_windows : reduce_fragment_sums;
    reduction->rows = task->host->allocate(task->arena, input->spread->fragments * sizeof(shore_row_set *));
    shore_status status = reduction->rows ? SHORE_OK : SHORE_NO_MEMORY;
    for (uint32_t fragment = 0; status == SHORE_OK && fragment < input->spread->fragments; fragment++)
        status = task->core->rows_in_fragment(task, input, fragment, &reduction->rows[fragment]);
    return status;
}

static shore_status plan(shore_task *task, struct reduction *reduction)
{
    if (needs_series(reduction) && shore_axis_length(reduction->input, reduction->axis) > LONGEST_SERIES)
        return task->host->fail(SHORE_TOO_LARGE, "for this function the axis may have 2^30 indices");
    reduction->method = needs_series(reduction) ? reduce_series : reduce_streaming;
    reduction->listed = json_is_array(json_object_get(reduction->step, "fn"));
    reduction->outputs = reduction->statistic_count;
    if (fragment_is_named(reduction->step) || json_object_get(reduction->step, "window"))
        return plan_part(task, reduction);
    return reduction->input->spread && reduction->axis == 0 ? plan_fragments(task, reduction) : SHORE_OK;
}

static shore_status read_step(shore_task *task, json_t *step, struct reduction *reduction)
{
    json_t *by = json_object_get(step, "by");

    shore_status status = statistics_read(task->host, step, reduction->statistics, &reduction->statistic_count);
    if (status == SHORE_OK)
        status = dimension_find(task->host, json_object_get(step, "dim"), reduction->input, &reduction->axis);
    if (status == SHORE_OK)
        status = values_open(task, &reduction->input);
    if (status != SHORE_OK)
        return status;

    for (size_t i = 0; i < reduction->statistic_count; i++)
        reduction->fields |= reduction->statistics[i].function->fields;
    reduction->grouped = by;
    return groups_make(task, reduction->input, reduction->axis, by, reduction->fields & FIELD_BIT(FIELD_TIME1),
                       &reduction->groups);
}

/* A step for many columns also meets the dimension's own coordinate, which is no quantity to reduce. */
static bool meets_coordinate(const struct reduction *reduction)
{
    const shore_labels *labels = &reduction->input->labels;

    return json_object_get(reduction->step, "columns") && dimension_coordinate(reduction->input, reduction->axis) &&
           strcmp(labels->origin.column, labels->axes[reduction->axis].name) == 0;
}

static shore_status derive(void *instance, shore_task *task, json_t *step, const shore_source *input,
                           const shore_source **output)
{
    struct reduction *reduction = task->host->allocate(task->arena, sizeof *reduction);
    shore_source cells;

    if (!reduction)
        return SHORE_NO_MEMORY;
    *reduction = (struct reduction){.host = instance, task->core, step, .cores = task->core->width(task->core), input};

    shore_status status = step_refuse_serial(task->host, input);
    if (status == SHORE_OK)
        status = read_step(task, step, reduction);
    if (status == SHORE_OK && meets_coordinate(reduction))
        return reduction->grouped ? labels_of_groups(task, reduction, output)
                                  : task->host->fail(SHORE_MISMATCH, "the column is the coordinate");

    if (status == SHORE_OK)
        status = labels_drop_axis(task, reduction, &cells);
    if (status == SHORE_OK)
        status = threshold_read(task, input, &cells, reduction);
    if (status == SHORE_OK)
        status = plan(task, reduction);
    if (status == SHORE_OK)
        status = labels_of_result(task, &cells, reduction);

    reduction->source.read = read_reduced;
    reduction->source.parallel = true;
    reduction->source.spread = reduction->axis > 0 ? input->spread : NULL;
    *output = &reduction->source;
    return status;
}

SHORE_EXPORT const shore_processor shore_plugin_descriptor = {
    .plugin = {SHORE_PLUGIN(processor, "reduce")},
    .keys = (const char *[]){"fn", "dim", "by", "q", "threshold", "fragment", "window", NULL},
    .derive = derive,
};
