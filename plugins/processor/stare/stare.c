/* The step `stare`: the spatial index of each latitude, with the longitude that `lon` has for it. */
#include "../common/step.h"
#include "../common/values.h"
#include "indices.h"
#include "library/mesh.h"

struct indexer {
    shore_source source; /* first */
    const shore_host *host;
    const shore_source *lat;
    const shore_source *lon;
    bool grid; /* they are its two axes; otherwise they have its shape */
    int level;
};

/* Both start with the values of their axis. */
static void spread_over_grid(double *lat, double *lon, size_t rows, size_t columns)
{
    for (size_t i = rows * columns; i-- > 0;) {
        lat[i] = lat[i / columns];
        lon[i] = lon[i % columns];
    }
}

static shore_status read_indices(const shore_source *source, const shore_range *region, shore_cells *cells)
{
    const struct indexer *indexer = (const struct indexer *)source;
    size_t count = cells->size / source->element_size;
    SHORE_AUTO_FREE double *lat = malloc(count * sizeof *lat);
    SHORE_AUTO_FREE double *lon = malloc(count * sizeof *lon);

    if (!lat || !lon)
        return indexer->host->fail(SHORE_NO_MEMORY, "out of memory");
    shore_status status = values_read(indexer->lat, region, lat);
    if (status == SHORE_OK)
        status = values_read(indexer->lon, region + indexer->grid, lon);
    if (status != SHORE_OK)
        return status;

    if (indexer->grid)
        spread_over_grid(lat, lon, region[0].count, region[1].count);
    const char *fault = shore_stare_index(lat, lon, count, indexer->level, cells->data);
    return fault ? indexer->host->fail(SHORE_INVALID, "the step \"stare\": %s", fault) : SHORE_OK;
}

static bool are_axes(const shore_source *lat, const shore_source *lon)
{
    const char *name = lon->labels.axes[0].name;

    return lat->layout.ndim == 0 && lon->layout.ndim == 0 && name && lat->labels.axes[0].name &&
           shore_axis_named(lat, name) < 0;
}

static shore_status add_longitudes(shore_task *task, struct indexer *indexer)
{
    const shore_labels *lon = &indexer->lon->labels;
    shore_source *source = &indexer->source;
    shore_labels *labels = &source->labels;

    if (source->layout.ndim > 0 || indexer->lon->layout.ndim > 0)
        return task->host->fail(SHORE_MISMATCH, "the axes of a grid have one latitude or longitude a row");
    source->layout.ndim = 1;
    source->layout.shape[0] = indexer->lon->rows;
    source->pointwise = false;
    source->serial |= indexer->lon->serial;
    memset(source->grain, 0, sizeof source->grain);
    labels->axes[1] = are_axes(indexer->lat, indexer->lon) ? lon->axes[0] : (shore_axis){0};

    const shore_source *own = shore_coordinate_named(indexer->lon, labels->axes[1].name);
    shore_coordinate *all = task->host->allocate(task->arena, (labels->coordinate_count + 1) * sizeof *all);
    if (!all)
        return SHORE_NO_MEMORY;
    for (size_t i = 0; i < labels->coordinate_count; i++)
        all[i] = labels->coordinates[i];
    if (own)
        all[labels->coordinate_count++] = (shore_coordinate){labels->axes[1].name, own};
    labels->coordinates = all;
    return SHORE_OK;
}

static shore_status open_longitudes(shore_task *task, json_t *step, const shore_source *input, struct indexer *indexer)
{
    json_t *grid = json_object_get(step, "grid");

    shore_status status = task->core->open_operand(task, json_object_get(step, "lon"), input, &indexer->lon);
    if (status == SHORE_OK)
        status = values_open(task, &indexer->lon);
    if (status != SHORE_OK)
        return status;

    indexer->grid = grid ? json_is_true(grid) : are_axes(input, indexer->lon);
    return indexer->grid ? add_longitudes(task, indexer) : task->core->align(task, input, &indexer->lon);
}

static shore_status derive(void *instance, shore_task *task, json_t *step, const shore_source *input,
                           const shore_source **output)
{
    const shore_host *host = instance;
    struct indexer *indexer = host->allocate(task->arena, sizeof *indexer);
    json_t *grid = json_object_get(step, "grid");

    if (!indexer)
        return SHORE_NO_MEMORY;
    if (!json_object_get(step, "lon"))
        return host->fail(SHORE_INVALID, "it needs \"lon\", the column of longitudes");
    if (grid && !json_is_boolean(grid))
        return host->fail(SHORE_INVALID, "\"grid\" must be true or false");
    *indexer = (struct indexer){*input, host, input, .level = FINEST_LEVEL};
    indexer->source.read = read_indices;
    *output = &indexer->source;

    shore_status status = step_read_whole(host, step, "level", 0, FINEST_LEVEL, &indexer->level);
    if (status == SHORE_OK)
        status = values_open(task, &indexer->lat);
    if (status != SHORE_OK)
        return status;

    status = open_longitudes(task, step, input, indexer);
    if (status != SHORE_OK)
        return host->fail(status, "\"lon\": %s", host->error());
    return label_indices(task, "STARE spatial index", &indexer->source);
}

SHORE_EXPORT const shore_processor shore_plugin_descriptor = {
    .plugin = {SHORE_PLUGIN(processor, "stare")},
    .keys = (const char *[]){"lon", "level", "grid", NULL},
    .derive = derive,
};
