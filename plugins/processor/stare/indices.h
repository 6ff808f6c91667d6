/* What the steps that make or take STARE indices share. */
#ifndef SHORE_STARE_INDICES_H
#define SHORE_STARE_INDICES_H

#include <shore/processor.h>

/* Reads a key of a step, which leaves *number as it is if it is absent. */
static inline shore_status read_bounded(const shore_host *host, json_t *step, const char *key, int most, int *number)
{
    json_t *value = json_object_get(step, key);

    if (value && (!json_is_integer(value) || json_integer_value(value) < 0 || json_integer_value(value) > most))
        return host->fail(SHORE_INVALID, "\"%s\" must be a whole number from 0 to %d", key, most);
    *number = value ? (int)json_integer_value(value) : *number;
    return SHORE_OK;
}

/* Makes a source one of indices. It has no `_FillValue`, for which readers would turn them into floats. */
static inline shore_status label_indices(shore_task *task, const char *name, shore_source *source)
{
    source->layout.datatype = SHORE_INT64;
    source->element_size = sizeof(int64_t);
    source->parallel = false;
    source->labels.attribute_types = NULL;
    source->labels.attributes = task->host->keep(task->arena, json_pack("{s:s}", "long_name", name));
    return source->labels.attributes ? SHORE_OK : SHORE_NO_MEMORY;
}

/* Reads a region of a source that values_open gave. */
static inline shore_status read_doubles(const shore_source *source, const shore_range *region, double *values)
{
    shore_status status = shore_read_region(source, region, values);

    if (status != SHORE_OK || source->layout.datatype == SHORE_FLOAT64)
        return status;
    for (size_t i = shore_box_elements(region, 1 + source->layout.ndim); i-- > 0;) {
        float single;

        memcpy(&single, (const char *)values + i * sizeof single, sizeof single);
        values[i] = single;
    }
    return SHORE_OK;
}

#endif
