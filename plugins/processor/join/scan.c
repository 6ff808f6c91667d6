/* Reads one side of a join into buckets. Each thread takes a stretch of it, and has buckets of its own. */
#include <sys/param.h>

#include "../common/values.h"
#include "join.h"

enum {
    NEAR_PART = 1 << 15, /* elements that stay in a core's own cache */
    FAR_PART = 1 << 19,  /* and that are worth a get from other daemons */
};

struct scanner {
    const struct join *join;
    const shore_source *sources[ROLES];
    const shore_row_set *rows;
    shore_range whole[SHORE_COLUMN_AXES]; /* with positions among the rows */
    uint32_t axes;
    uint64_t grain[SHORE_COLUMN_AXES];
    uint64_t part_size;
    size_t parts;
    struct buckets *stretches;
    size_t stretch_count;
};

static shore_status scan_region(const struct scanner *scanner, const shore_range *region, const struct elements *room,
                                struct buckets *buckets)
{
    const shore_source *const *sources = scanner->sources;

    shore_status status = values_read(sources[VALUE], region, room->values);
    if (status == SHORE_OK)
        status = shore_read_region(sources[PLACE], region, room->places);
    if (status == SHORE_OK && sources[TIME])
        status = shore_read_region(sources[TIME], region, room->times);
    return status == SHORE_OK ? buckets_add(buckets, room, shore_box_elements(region, scanner->axes)) : status;
}

static uint64_t row_in_column(const shore_source *source, uint64_t row)
{
    for (const shore_pick *pick = source->labels.axes[0].pick; pick; pick = pick->earlier) {
        if (pick->set)
            pick->set->list(pick->set, row, 1, &row);
        else
            row = pick->range.start + row * pick->range.step;
    }
    return row;
}

/* Chunk by chunk, since a read takes short gaps along, and those between chunks are at other daemons. */
static shore_status scan_rows(const struct scanner *scanner, shore_range *region, const struct elements *room,
                              struct buckets *buckets)
{
    const shore_source *source = scanner->sources[VALUE];
    shore_range positions = region[0];
    SHORE_AUTO_FREE uint64_t *rows = malloc(positions.count * sizeof *rows);
    shore_status status = SHORE_OK;

    if (!rows)
        return shore_out_of_memory(scanner->join->task);
    scanner->rows->list(scanner->rows, positions.start, positions.count, rows);
    for (uint64_t first = 0, end = 1; status == SHORE_OK && first < positions.count; first = end++) {
        uint64_t start = row_in_column(source, rows[first]);
        shore_chunk chunk = {0};

        status = source->spread->locate(source->spread, start, &chunk);
        while (end < positions.count && row_in_column(source, rows[end]) - start < chunk.rows)
            end++;
        region[0] = (shore_range){rows[first], end - first, 1};
        if (status == SHORE_OK)
            status = scan_region(scanner, region, room, buckets);
    }
    return status;
}

static shore_status scan_stretch(void *context, size_t index)
{
    const struct scanner *scanner = context;
    const shore_task *task = scanner->join->task;
    struct buckets *buckets = &scanner->stretches[index];
    size_t end = scanner->parts * (index + 1) / scanner->stretch_count;
    shore_status status = SHORE_OK;
    SHORE_AUTO_FREE void *room = NULL;
    size_t capacity = 0;

    for (size_t part = scanner->parts * index / scanner->stretch_count; status == SHORE_OK && part < end; part++) {
        shore_range region[SHORE_COLUMN_AXES];

        task->core->cut(scanner->whole, scanner->axes, scanner->grain, scanner->part_size, part, region);
        if (shore_box_elements(region, scanner->axes) > capacity) {
            capacity = shore_box_elements(region, scanner->axes);
            free(room);
            room = malloc(ROLES * capacity * sizeof(int64_t));
        }
        if (!room)
            return shore_out_of_memory(task);

        struct elements elements = {room, (int64_t *)room + PLACE * capacity, (int64_t *)room + TIME * capacity};
        status = scanner->rows ? scan_rows(scanner, region, &elements, buckets)
                               : scan_region(scanner, region, &elements, buckets);
    }
    return status;
}

static void cut_into_parts(struct scanner *scanner, const shore_source *const *sources)
{
    const shore_core *core = scanner->join->task->core;
    shore_range first[SHORE_COLUMN_AXES];

    for (int role = VALUE; role < ROLES && sources[role]; role++) {
        scanner->part_size =
            MAX(scanner->part_size, sources[role]->parallel && sources[role]->spread ? FAR_PART : NEAR_PART);
        for (uint32_t axis = 0; axis < scanner->axes; axis++)
            scanner->grain[axis] = MAX(scanner->grain[axis], sources[role]->grain[axis]);
    }
    scanner->parts = core->cut(scanner->whole, scanner->axes, scanner->grain, scanner->part_size, 0, first);
    scanner->stretch_count = MIN(core->width(core), scanner->parts);
}

shore_status scan(const struct join *join, const shore_source *const *sources, const shore_row_set *rows,
                  struct buckets *buckets)
{
    shore_task *task = join->task;
    struct scanner scanner = {
        join, {sources[VALUE], sources[PLACE], sources[TIME]}, rows, .axes = 1 + sources[VALUE]->layout.ndim};

    shore_whole_region(sources[VALUE], scanner.whole);
    scanner.whole[0].count = rows ? rows->count : scanner.whole[0].count;
    shore_status status = values_open(task, &scanner.sources[VALUE]);
    if (status != SHORE_OK || shore_box_elements(scanner.whole, scanner.axes) == 0)
        return status;

    cut_into_parts(&scanner, sources);
    SHORE_AUTO_FREE struct buckets *stretches = scanner.stretches = calloc(scanner.stretch_count, sizeof *stretches);
    if (!stretches)
        return shore_out_of_memory(task);
    for (size_t i = 0; i < scanner.stretch_count; i++)
        stretches[i] = *buckets;

    status = task->core->share(task->core, scanner.stretch_count, scan_stretch, &scanner);
    *buckets = stretches[0];
    for (size_t i = 1; i < scanner.stretch_count; i++) {
        if (status == SHORE_OK)
            status = buckets_merge(buckets, &stretches[i]);
        buckets_clear(&stretches[i]);
    }
    return status == SHORE_OK ? buckets_sort(buckets) : status;
}
