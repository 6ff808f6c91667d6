/* The step `join`: a table of the values that data sets have in the same trixel, and perhaps at the same time. */
#include "join.h"

#include "../common/fragment.h"
#include "../common/step.h"
#include "../common/texts.h"
#include "../common/values.h"

#define FIELD "field"
#define FIELD_UNITS "field_units"

struct result {
    shore_source source; /* first */
    const shore_core *core;
    const double *cells;
};

static shore_status read_result(const shore_source *source, const shore_range *region, shore_cells *cells)
{
    const struct result *result = (const struct result *)source;
    shore_range whole[SHORE_COLUMN_AXES];

    shore_whole_region(source, whole);
    result->core->copy_part(2, source->element_size, region, whole, result->cells, region, cells->data);
    return SHORE_OK;
}

/* Of one fragment, or with NULL of all rows. Once a side is empty, the others need not be read. */
static shore_status join_here(const struct join *join, const uint32_t *fragment, struct table *table)
{
    struct buckets buckets[MOST_SIDES] = {0};
    shore_status status = SHORE_OK;

    for (size_t i = 0; status == SHORE_OK && i < join->count && (i == 0 || buckets[i - 1].count > 0); i++) {
        const struct side *side = &join->sides[i];

        buckets[i] = (struct buckets){join->task->host, side->function, join->mask};
        status =
            fragment ? spread_scan(join, side, *fragment, &buckets[i]) : scan(join, side->aligned, NULL, &buckets[i]);
    }
    if (status == SHORE_OK)
        status = match(join, buckets, table);
    for (size_t i = 0; i < join->count; i++)
        buckets_clear(&buckets[i]);
    return status;
}

static shore_status join_part(const struct join *join, struct table *table)
{
    const shore_host *host = join->task->host;
    uint32_t fragment = 0;

    if (!spread_is_alike(join))
        return host->fail(SHORE_MISMATCH, "\"fragment\" is for objects that are co-aligned");
    shore_status status = fragment_read(host, join->step, join->sides->columns[VALUE], &fragment);
    return status == SHORE_OK ? join_here(join, &fragment, table) : status;
}

static shore_status join_all(const struct join *join, struct table *table)
{
    bool together = false;

    shore_status status = spread_is_alike(join) ? spread_is_together(join, &together) : SHORE_OK;
    if (status != SHORE_OK)
        return status;
    return together ? spread_join(join, table) : join_here(join, NULL, table);
}

static int describe_field(json_t *names, json_t *units, json_t *name, const char *own_units)
{
    return json_array_append_new(names, name) | json_array_append_new(units, json_string(own_units));
}

/* False if memory ran out. */
static bool label_fields(const struct join *join, shore_labels *labels)
{
    shore_task *task = join->task;
    json_t *names = task->host->keep(task->arena, json_array());
    json_t *units = task->host->keep(task->arena, json_array());

    int failed = describe_field(names, units, json_string("index"), "");
    if (join->mask.time)
        failed |= describe_field(names, units, json_string("time"), "");
    for (const struct side *side = join->sides; side < join->sides + join->count; side++) {
        const shore_source *values = side->columns[VALUE];
        const shore_name *origin = &values->labels.origin;

        failed |= describe_field(
            names, units, origin->doid ? json_sprintf("%s/%s", origin->doid, origin->column) : json_string("value"),
            side->function == FUNCTION_COUNT ? "1" : attribute_text(values, "units"));
    }

    shore_coordinate both[] = {{FIELD, texts_open(task, FIELD, FIELD, names)},
                               {FIELD_UNITS, texts_open(task, FIELD_UNITS, FIELD, units)}};
    labels->coordinates = task->host->duplicate(task->arena, both, sizeof both);
    labels->coordinate_count = SHORE_COUNT(both);
    labels->attributes = task->host->keep(task->arena, json_pack("{s:i}", "stare_level", join->level));
    return !failed && both[0].source && both[1].source && labels->coordinates && labels->attributes;
}

static shore_status derive(void *instance, shore_task *task, json_t *step, const shore_source *input,
                           const shore_source **output)
{
    const shore_host *host = instance;
    struct join join = {task, step};
    struct table table = {0};

    shore_status status = step_refuse_serial(host, input);
    if (status == SHORE_OK)
        status = sides_open(&join, input);
    if (status == SHORE_OK)
        status = fragment_is_named(step) ? join_part(&join, &table) : join_all(&join, &table);
    if (status == SHORE_OK)
        status = host->defer(task->arena, free, table.cells);
    if (status != SHORE_OK)
        return status;

    shore_labels labels = {input->labels.origin, {{"match"}, {FIELD}}};
    if (!label_fields(&join, &labels))
        return shore_out_of_memory(task);

    struct result result = {
        {read_result, {SHORE_FLOAT64, 1, {join_width(&join)}}, table.rows, sizeof *table.cells, .labels = labels},
        task->core,
        table.cells};
    *output = host->duplicate(task->arena, &result, sizeof result);
    return *output ? SHORE_OK : SHORE_NO_MEMORY;
}

SHORE_EXPORT const shore_processor shore_plugin_descriptor = {
    .plugin = {SHORE_PLUGIN(processor, "join")},
    .keys = (const char *[]){"level", "with", "index", "fn", "time", "per", "fragment", NULL},
    .derive = derive,
};
