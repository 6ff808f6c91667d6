/* The threshold of `count_above`: a number, one with units, or an operand with one for each cell. */
#include "threshold.h"

#include <math.h>

#include "../common/dimension.h"
#include "../common/temperature.h"
#include "../common/values.h"

static shore_status read_quantity(const shore_host *host, const char *text, const shore_source *cells,
                                  double *threshold)
{
    const char *own_units = attribute_text(cells, "units");
    const char *meaning = attribute_text(cells, UNITS_METADATA);
    char *units;

    *threshold = number_parse(text, &units);
    if (units == text || !isfinite(*threshold))
        return host->fail(SHORE_INVALID,
                          "\"%s\" is no number with units, such as \"25 degC\"; a column is {\"column\": NAME}", text);
    units += strspn(units, " ");

    const struct scale *from = scale_named(units);
    const struct scale *to = scale_named(own_units);
    if (!*units || strcmp(units, own_units) == 0 || (from && from == to))
        return SHORE_OK;
    if (!from || !to)
        return host->fail(SHORE_MISMATCH, "it is in %s, but the attribute \"units\" of the cells is \"%s\"", units,
                          own_units);
    if (strstr(meaning, TEMPERATURE_UNKNOWN))
        return host->fail(SHORE_MISMATCH, "the cells may be temperatures or their differences, so give it in %s",
                          own_units);

    double shift = strstr(meaning, TEMPERATURE_DIFFERENCE) ? 0 : from->zero - to->zero;
    *threshold = (*threshold * from->degree + shift) / to->degree;
    return SHORE_OK;
}

static shore_status open_thresholds(shore_task *task, json_t *operand, const shore_source *given,
                                    const shore_source *cells, const shore_source **thresholds)
{
    shore_status status = task->core->open_operand(task, operand, given, thresholds);

    if (status == SHORE_OK)
        status = values_open(task, thresholds);
    if (status == SHORE_OK)
        status = task->core->align(task, cells, thresholds);
    return status == SHORE_OK ? dimensions_require_same(task, cells, *thresholds) : status;
}

shore_status threshold_read(shore_task *task, const shore_source *given, const shore_source *cells,
                            struct reduction *reduction)
{
    json_t *threshold = json_object_get(reduction->step, "threshold");
    const shore_host *host = task->host;
    shore_status status = SHORE_OK;

    if (!(reduction->fields & FIELD_BIT(FIELD_ABOVE)))
        return threshold ? host->fail(SHORE_INVALID, "\"threshold\" is only for the function count_above") : SHORE_OK;
    if (json_is_number(threshold))
        reduction->threshold = json_number_value(threshold);
    else if (json_is_string(threshold))
        status = read_quantity(host, json_string_value(threshold), given, &reduction->threshold);
    else if (json_is_object(threshold))
        status = open_thresholds(task, threshold, given, cells, &reduction->thresholds);
    else
        return host->fail(SHORE_INVALID, "count_above needs a \"threshold\", such as 25 or \"25 degC\"");

    /* A float32 that was written as 25.1 is not above 25.1, as in NumPy and in expressions. */
    if (reduction->input->layout.datatype == SHORE_FLOAT32)
        reduction->threshold = (float)reduction->threshold;
    return status == SHORE_OK ? SHORE_OK : host->fail(status, "the threshold: %s", host->error());
}

shore_status threshold_load(const struct reading *reading, double **thresholds)
{
    const struct reduction *reduction = reading->reduction;
    shore_range region[SHORE_COLUMN_AXES] = {{0, 1, 1}};

    for (uint32_t axis = 0; axis + 1 < reading->axes; axis++)
        region[axis] = reading->region[axis + (axis >= reduction->axis)];
    return values_fetch(reduction->host, reduction->core, reduction->thresholds, region, thresholds);
}
