/* The step `clip`: floats below `min` or above `max` become that limit. */
#include <math.h>

#include <shore/processor.h>

struct clipped {
    shore_source source; /* first, so that its pointer leads here */
    const shore_source *input;
    double min;
    double max;
};

/* NaN fails both comparisons, and so stays. */
static double clip(const struct clipped *clipped, double value)
{
    if (value < clipped->min)
        return clipped->min;
    return value > clipped->max ? clipped->max : value;
}

/* The core asks for one region after another, from any number of threads at once. */
static shore_status read_clipped(const shore_source *source, const shore_range *region, shore_cells *cells)
{
    const struct clipped *clipped = (const struct clipped *)source;
    uint64_t count = shore_box_elements(region, 1 + source->layout.ndim);
    float *singles = cells->data;
    double *doubles = cells->data;

    shore_status status = clipped->input->read(clipped->input, region, cells);
    for (uint64_t i = 0; status == SHORE_OK && i < count; i++) {
        if (source->layout.datatype == SHORE_FLOAT32)
            singles[i] = (float)clip(clipped, singles[i]);
        else
            doubles[i] = clip(clipped, doubles[i]);
    }
    return status;
}

static double limit_of(json_t *step, const char *key, double otherwise)
{
    json_t *limit = json_object_get(step, key);

    if (!limit)
        return otherwise;
    return json_is_number(limit) ? json_number_value(limit) : NAN;
}

/* A plugin without `open` has the host as its instance. */
static shore_status derive(void *instance, shore_task *task, json_t *step, const shore_source *input,
                           const shore_source **output)
{
    const shore_host *host = instance;
    struct clipped clipped = {*input, input, limit_of(step, "min", -INFINITY), limit_of(step, "max", INFINITY)};

    if (!islessequal(clipped.min, clipped.max))
        return host->fail(SHORE_INVALID, "\"min\" and \"max\" must be numbers, in that order");

    /* With this status, a step that is meant for many columns passes over this one. */
    if (input->layout.datatype != SHORE_FLOAT32 && input->layout.datatype != SHORE_FLOAT64)
        return host->fail(SHORE_MISMATCH, "it is for floats, but the cells are %s",
                          shore_name_layout(&input->layout).text);

    /* The result is like the input, but leaves it to the core to share the work among threads. */
    clipped.source.read = read_clipped;
    clipped.source.parallel = false;
    *output = host->duplicate(task->arena, &clipped, sizeof clipped);
    return *output ? SHORE_OK : SHORE_NO_MEMORY;
}

SHORE_EXPORT const shore_processor shore_plugin_descriptor = {
    .plugin = {SHORE_PLUGIN(processor, "clip")},
    .keys = (const char *[]){"min", "max", NULL},
    .derive = derive,
};
