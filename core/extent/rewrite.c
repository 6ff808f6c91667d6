/* Reads cells and writes them again as new extents, a bounded part at a time. */
#include "rewrite.h"

#include <sys/param.h>

#include "box.h"
#include "read.h"
#include "split.h"
#include "write.h"

/* For strings and bytes, the largest mean among the extents in the run. */
static uint64_t element_size_in(const shore_view *view, shore_run run)
{
    uint64_t size = shore_datatype_size(view->column.layout.datatype);

    if (size > 0)
        return size;
    for (const shore_placement *placement = view->placements; placement < view->placements + view->count; placement++) {
        const shore_extent *extent = placement->extent;
        if (placement->row < run.row + run.rows && run.row < placement->row + placement->rows)
            size = MAX(size, extent->size / (extent->rows * shore_box_elements(extent->box, extent->ndim)));
    }
    return MAX(size, sizeof(uint64_t));
}

shore_status rewrite_cells(const shore_core *core, shore_writing *writing, const shore_view *view, shore_run run,
                           const shore_range *box, uint64_t to_row, const shore_range *to_box)
{
    uint32_t ndim = view->column.layout.ndim;
    struct split split = split_rows(run.rows, box, ndim, MAX(LARGEST_EXTENT / element_size_in(view, run), 1), 1);
    shore_status status = SHORE_OK;
    uint64_t bytes_read = 0;

    for (size_t i = 0; status == SHORE_OK && i < split.parts; i++) {
        struct part part = split_part(&split, i);
        shore_run source = {run.row + part.run.row, part.run.rows};
        shore_run target = {to_row + part.run.row, part.run.rows};
        shore_range from[SHORE_MAX_DIMS];
        shore_range to[SHORE_MAX_DIMS];
        shore_cells cells = {0};

        for (uint32_t axis = 0; axis < ndim; axis++) {
            from[axis] = range_select(box[axis], part.positions[axis]);
            to[axis] = range_select(to_box[axis], part.positions[axis]);
        }
        status = read_cells(core, view, source, from, NULL, &cells, &bytes_read);
        if (status == SHORE_OK)
            status = write_cells(core, writing, &cells, to, &target, 1);
        free(cells.data);
        free(cells.offsets);
    }
    return status;
}
