/* The threshold of `count_above`: a number, one with units, or an operand with one for each cell. */
#include "threshold.h"

#include <strings.h>

#include "../common/dimension.h"
#include "../common/values.h"

/* A temperature is (kelvin - zero) / degree. */
static const struct scale {
    const char *names;
    double zero;
    double degree;
} scales[] = {
    {"|k|kelvin|degk|degreek|degreesk|", 0, 1},
    {"|c|°c|degc|degreec|degreesc|celsius|degreecelsius|degreescelsius|", 273.15, 1},
    {"|f|°f|degf|degreef|degreesf|fahrenheit|degreefahrenheit|degreesfahrenheit|", 459.67 / 1.8, 1 / 1.8},
};

static const struct scale *find_scale(const char *units)
{
    char name[32] = "|";
    size_t length = 1;

    for (; *units && length + 2 < sizeof name; units++) {
        if (*units != '_' && *units != ' ')
            name[length++] = *units;
    }
    name[length] = '|';
    for (size_t i = 0; i < SHORE_COUNT(scales); i++) {
        if (strcasestr(scales[i].names, name))
            return &scales[i];
    }
    return NULL;
}

static shore_status read_quantity(const shore_host *host, const char *text, const char *own_units, double *threshold)
{
    size_t length = strspn(text, "+-.0123456789eE");
    json_auto_t *value = json_loadb(text, length, JSON_DECODE_ANY, NULL);
    const char *units = text + length + strspn(text + length, " ");
    const struct scale *from = find_scale(units);
    const struct scale *to = find_scale(own_units);

    if (!json_is_number(value))
        return host->fail(SHORE_INVALID,
                          "\"%s\" is no number with units, such as \"25 degC\"; a column is {\"column\": NAME}", text);
    *threshold = json_number_value(value);
    if (!*units || strcmp(units, own_units) == 0 || (from && from == to))
        return SHORE_OK;
    if (!from || !to)
        return host->fail(SHORE_MISMATCH, "it is in %s, but the attribute \"units\" of the cells is \"%s\"", units,
                          own_units);
    *threshold = (*threshold * from->degree + from->zero - to->zero) / to->degree;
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
        status =
            read_quantity(host, json_string_value(threshold), attribute_text(given, "units"), &reduction->threshold);
    else if (json_is_object(threshold))
        status = open_thresholds(task, threshold, given, cells, &reduction->thresholds);
    else
        return host->fail(SHORE_INVALID, "count_above needs a \"threshold\", such as 25 or \"25 degC\"");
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
