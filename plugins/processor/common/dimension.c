/* The axis that a step names in its key `dim`. */
#include "dimension.h"

#include <math.h>

#include "numbers.h"
#include "timescale.h"
#include "values.h"

/* Of a coordinate's largest magnitude. One file may have it as float32, and another as float64. */
#define TOLERANCE 1e-6

static shore_status refuse_name(const shore_host *host, const char *name, const shore_source *source)
{
    json_auto_t *names = json_array();

    for (uint32_t axis = 0; axis <= source->layout.ndim; axis++) {
        if (source->labels.axes[axis].name)
            json_array_append_new(names, json_string(source->labels.axes[axis].name));
    }
    SHORE_AUTO_FREE char *listed = json_array_size(names) > 0 ? shore_json_text(names, 0) : NULL;
    if (!listed)
        return host->fail(SHORE_MISMATCH, "there is no dimension \"%s\"; the axes have no names, so give a number",
                          name);
    return host->fail(SHORE_MISMATCH, "there is no dimension \"%s\" among %s", name, listed);
}

shore_status dimension_find(const shore_host *host, json_t *dim, const shore_source *source, uint32_t *axis)
{
    json_int_t axes = 1 + source->layout.ndim;
    json_int_t index = json_is_string(dim) ? shore_axis_named(source, json_string_value(dim)) : json_integer_value(dim);

    if (!json_is_string(dim) && !json_is_integer(dim) && (dim || axes > 1))
        return host->fail(SHORE_INVALID, "\"dim\" must be the name of a dimension, or the number of an axis");
    if (json_is_string(dim) && index < 0)
        return refuse_name(host, json_string_value(dim), source);
    if (index < -axes || index >= axes)
        return host->fail(SHORE_MISMATCH, "there is no axis %lld; with the rows, which are 0, there are %lld", index,
                          axes);
    *axis = (uint32_t)(index < 0 ? index + axes : index);
    return SHORE_OK;
}

const shore_source *dimension_coordinate(const shore_source *source, uint32_t axis)
{
    const char *name = source->labels.axes[axis].name;
    const shore_source *coordinate = shore_coordinate_named(source, name);

    return coordinate && coordinate->layout.ndim == 0 && shore_axis_named(coordinate, name) == 0 ? coordinate : NULL;
}

static bool is_comparable(const shore_source *coordinate)
{
    return coordinate && coordinate->rows > 1 && kind_of(coordinate->layout.datatype) <= KIND_REAL &&
           !timescale_is_of(coordinate);
}

static shore_status require_same(shore_task *task, const shore_source *one, const shore_source *other)
{
    const double *values = NULL;
    const double *others = NULL;

    shore_status status = values_load(task, one, &values);
    if (status == SHORE_OK)
        status = values_load(task, other, &others);
    for (uint64_t i = 0; status == SHORE_OK && i < one->rows; i++) {
        if (fabs(values[i] - others[i]) > TOLERANCE * fmax(fabs(values[0]), fabs(values[one->rows - 1])))
            return task->host->fail(SHORE_MISMATCH, "its coordinate \"%s\" differs: it has %g where the cells have %g",
                                    one->labels.axes[0].name, others[i], values[i]);
    }
    return status;
}

shore_status dimensions_require_same(shore_task *task, const shore_source *model, const shore_source *source)
{
    const char *doid = source->labels.origin.doid;
    shore_status status = SHORE_OK;

    if (!doid || !model->labels.origin.doid || strcmp(doid, model->labels.origin.doid) == 0)
        return SHORE_OK;
    for (uint32_t axis = 0; status == SHORE_OK && axis <= model->layout.ndim; axis++) {
        const shore_source *own = dimension_coordinate(model, axis);
        const shore_source *other = shore_coordinate_named(source, model->labels.axes[axis].name);

        if (is_comparable(own) && is_comparable(other) && other->layout.ndim == 0 && other->rows == own->rows)
            status = require_same(task, own, other);
    }
    return status;
}
