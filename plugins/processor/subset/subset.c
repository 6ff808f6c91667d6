/* The step `subset`: some indices of an axis, by their numbers or by their coordinates. */
#include <inttypes.h>

#include "../common/dimension.h"
#include "interval.h"
#include "names.h"

static shore_status take_range(shore_task *task, uint32_t axis, json_t *bounds, const shore_source **source)
{
    uint64_t length = shore_axis_length(*source, axis);
    shore_range range;

    if (!shore_range_from_json(bounds, &range))
        return task->host->fail(SHORE_INVALID,
                                "indices must be [start, stop] or [start, stop, step], with 0 <= start <= "
                                "stop and step >= 1");
    if (range.start + (range.count ? (range.count - 1) * range.step + 1 : 0) > length)
        return task->host->fail(SHORE_INVALID, "the indices go beyond axis %u, whose length is %" PRIu64, axis, length);
    return task->core->pick(task, axis, (shore_pick){range}, source);
}

static shore_status take_slice(shore_task *task, json_t *slice, const shore_source **source)
{
    shore_status status = SHORE_OK;

    if (!json_is_array(slice))
        return task->host->fail(SHORE_INVALID, "\"slice\" must be a list with an entry for each axis, rows first");
    if (json_array_size(slice) > 1 + (*source)->layout.ndim)
        return task->host->fail(SHORE_MISMATCH, "\"slice\" has %zu axes, but with the rows there are %u",
                                json_array_size(slice), 1 + (*source)->layout.ndim);
    for (uint32_t axis = 0; status == SHORE_OK && axis < json_array_size(slice); axis++) {
        if (!json_is_null(json_array_get(slice, axis)))
            status = take_range(task, axis, json_array_get(slice, axis), source);
    }
    return status;
}

/* `dim` may also name another coordinate of one axis, such as the latitudes of stations. */
static shore_status take_interval(shore_task *task, json_t *step, const shore_source **source)
{
    json_t *dim = json_object_get(step, "dim");
    const shore_source *coordinate = shore_coordinate_named(*source, json_string_value(dim));
    int own =
        coordinate && coordinate->layout.ndim == 0 ? shore_axis_named(*source, coordinate->labels.axes[0].name) : -1;
    uint32_t axis = (uint32_t)own;
    shore_pick pick = {0};

    shore_status status = own >= 0 ? SHORE_OK : dimension_find(task->host, dim, *source, &axis);
    if (status == SHORE_OK && own < 0 && !(coordinate = dimension_coordinate(*source, axis)))
        return task->host->fail(SHORE_INVALID,
                                "axis %u has no coordinate, which is a column with the name of its "
                                "dimension and a row for each index; \"index\" needs none",
                                axis);
    if (status != SHORE_OK)
        return status;

    json_t *from = json_object_get(step, "from");
    json_t *to = json_object_get(step, "to");
    status = coordinate->layout.datatype == SHORE_STRING ? names_choose(task, coordinate, from, to, &pick.range)
                                                         : interval_choose(task, coordinate, from, to, &pick.set);
    return status == SHORE_OK ? task->core->pick(task, axis, pick, source) : status;
}

static shore_status derive(void *instance, shore_task *task, json_t *step, const shore_source *input,
                           const shore_source **output)
{
    json_t *slice = json_object_get(step, "slice");
    json_t *index = json_object_get(step, "index");
    bool by_coordinate = json_object_get(step, "from") || json_object_get(step, "to");
    uint32_t axis = 0;

    *output = input;
    if (!!slice + !!index + by_coordinate > 1 || !slice == !json_object_get(step, "dim"))
        return task->host->fail(SHORE_INVALID,
                                "it needs a \"dim\" with an \"index\", or with \"from\" and \"to\"; or a \"slice\"");
    if (slice || by_coordinate)
        return slice ? take_slice(task, slice, output) : take_interval(task, step, output);

    shore_status status = dimension_find(instance, json_object_get(step, "dim"), input, &axis);
    return status == SHORE_OK && index ? take_range(task, axis, index, output) : status;
}

SHORE_EXPORT const shore_processor shore_plugin_descriptor = {
    .plugin = {SHORE_PLUGIN(processor, "subset")},
    .keys = (const char *[]){"dim", "index", "from", "to", "slice", NULL},
    .derive = derive,
};
