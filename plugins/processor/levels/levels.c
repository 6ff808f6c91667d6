/* The step `levels`: the elements of each of `count` coarse levels are stored apart, so that a get can read only them.
 */
#include "../common/step.h"

/* An extent is dealt into about 2^(levels + axes) lattices. */
enum {
    DEFAULT_LEVELS = 3,
    MOST_LEVELS = 8,
    MOST_AXES = 6
};

static shore_status check(void *instance, json_t *step, const shore_layout *layout, shore_arrangement *arrangement)
{
    const shore_host *host = instance;
    int levels = DEFAULT_LEVELS;

    shore_status status = step_read_whole(host, step, "count", 1, MOST_LEVELS, &levels);
    if (status != SHORE_OK)
        return status;
    if (shore_datatype_size(layout->datatype) == 0 || layout->ndim > MOST_AXES)
        return host->fail(SHORE_MISMATCH,
                          "levels are for cells of numbers or bools with at most %d axes, but these are %s", MOST_AXES,
                          shore_name_layout(layout).text);
    arrangement->levels = (uint32_t)levels;
    return SHORE_OK;
}

SHORE_EXPORT const shore_processor shore_plugin_descriptor = {
    .plugin = {SHORE_PLUGIN(processor, "levels")},
    .keys = (const char *[]){"count", NULL},
    .check = check,
};
