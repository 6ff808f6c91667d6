/* Cuts an array into boxes that fit in memory, and visits them. */
#include "boxes.h"

#include <sys/param.h>

#include "output.h"

enum {
    /* A library may keep kilobytes for each tile that one read touches. */
    MAX_TILES = 2048,
    RETRY_DIVISOR = 4,
};

struct walk {
    const struct boxes *boxes;
    uint64_t tile[SHORE_MAX_AXES];
    uint64_t done;
};

static shore_status walk_box(struct walk *walk, const shore_box *box, uint64_t limit);

/* Cuts along the first axis that holds several tiles, so that none is read twice. A single tile is cut anywhere, and
 * its parts follow each other. */
static shore_status cut(struct walk *walk, const shore_box *box, uint64_t limit)
{
    uint32_t axis = 0;
    while (axis < box->rank && box->count[axis] <= walk->tile[axis])
        axis++;

    uint64_t unit = axis < box->rank ? walk->tile[axis] : 1;
    if (axis == box->rank) {
        for (axis = 0; box->count[axis] == 1;)
            axis++;
    }

    shore_box part = *box;
    part.count[axis] = unit;
    uint64_t step = unit * MAX(limit / box_records(&part), 1);

    shore_status status = SHORE_OK;
    for (uint64_t done = 0; status == SHORE_OK && done < box->count[axis]; done += part.count[axis]) {
        part.start[axis] = box->start[axis] + done;
        part.count[axis] = MIN(step, box->count[axis] - done);
        status = walk_box(walk, &part, limit);
    }
    return status;
}

static shore_status walk_box(struct walk *walk, const shore_box *box, uint64_t limit)
{
    const struct boxes *boxes = walk->boxes;
    uint64_t records = box_records(box);

    if (records > limit)
        return cut(walk, box, limit);

    shore_status status = boxes->visit(boxes->context, box);
    if (status == SHORE_TOO_SMALL && records > 1)
        return cut(walk, box, MAX(records / RETRY_DIVISOR, 1));

    walk->done += records;
    if (boxes->name)
        output_progress(boxes->name, (double)walk->done / (double)box_records(&boxes->whole),
                        records * boxes->record_size);
    return status;
}

static void clamp_tile(const struct boxes *boxes, uint64_t *tile)
{
    for (uint32_t axis = 0; axis < boxes->whole.rank; axis++)
        tile[axis] = MAX(MIN(boxes->tile ? boxes->tile[axis] : 0, boxes->whole.count[axis]), 1);
}

uint64_t boxes_limit(const struct boxes *boxes)
{
    uint64_t limit = MAX(BOX_BYTES / MAX(boxes->record_cost, 1), 1);
    uint64_t tile[SHORE_MAX_AXES];

    clamp_tile(boxes, tile);
    uint64_t tile_records = shore_product(tile, boxes->whole.rank);
    bool tiled = boxes->tile && boxes->tile[0] > 0;
    return tiled && tile_records < limit / MAX_TILES ? tile_records * MAX_TILES : limit;
}

shore_status boxes_visit(const struct boxes *boxes)
{
    struct walk walk = {boxes};

    if (box_records(&boxes->whole) == 0)
        return SHORE_OK;
    if (box_records(&boxes->whole) == UINT64_MAX)
        return fail(SHORE_TOO_LARGE, "the number of elements overflows");
    clamp_tile(boxes, walk.tile);
    return walk_box(&walk, &boxes->whole, boxes_limit(boxes));
}

shore_box box_of_dataset(const shore_dataset *dataset)
{
    shore_box box = {.rank = MAX(dataset->rank, 1), .count = {dataset->is_null ? 0 : 1}};

    memcpy(box.count, dataset->shape, dataset->rank * sizeof *box.count);
    return box;
}
