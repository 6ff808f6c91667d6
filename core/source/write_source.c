/* Writes cells from a source as new extents, a bounded part at a time. */
#include "write_source.h"

#include <sys/param.h>

#include "../cells.h"
#include "../extent/box.h"
#include "../extent/split.h"
#include "../extent/write.h"
#include "../process/recipe.h"
#include "fetch.h"

/* Where tiles of one shape are made from those of another, a larger part wastes less at its edges. */
#define LARGEST_LOAD SHORE_MIB(32)

/* Parts are whole tiles of the target and, if that leaves them small enough, no less than the source's grain. */
static struct split split_load(const shore_writing *writing, const shore_source *source, const shore_range *region)
{
    uint32_t axes = 1 + source->layout.ndim;
    const uint64_t *tile = write_tile(writing);
    uint64_t most = MAX((tile && !source->serial ? LARGEST_LOAD : LARGEST_EXTENT) / source->element_size, 1);
    uint64_t both[SHORE_COLUMN_AXES];
    double elements = 1;

    for (uint32_t axis = 0; axis < axes; axis++) {
        both[axis] = roundup(MAX(source->grain[axis], 1), tile ? tile[axis] : 1);
        elements *= (double)MIN(both[axis], region[axis].count);
    }
    return split_region(region, axes, elements <= (double)most && !writing->by_rows ? both : tile, most, 1);
}

shore_status write_source(const shore_core *core, shore_writing *writing, const shore_source *source,
                          const shore_range *region, const shore_range *box, const shore_run *runs)
{
    uint32_t ndim = source->layout.ndim;

    shore_status status = recipe_prepare(core, writing, &source->layout);
    if (status != SHORE_OK || shore_box_elements(region, 1 + ndim) == 0)
        return status;

    struct split split = split_load(writing, source, region);
    for (size_t i = 0; status == SHORE_OK && i < split.parts; i++) {
        struct part part = split_part(&split, i);
        shore_range part_box[SHORE_MAX_DIMS];
        shore_cells cells = {0};

        for (uint32_t axis = 0; axis < ndim; axis++)
            part_box[axis] = range_select(box[axis], part.positions[1 + axis]);
        status = fetch_region(store_of(core), source, part.region, &cells);
        if (status == SHORE_OK)
            status = write_part(core, writing, &cells, part_box, runs, range_span(part.positions[0]));
        free(cells.data);
        free(cells.offsets);
    }
    return status;
}
