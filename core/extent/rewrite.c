/* Reads cells and writes them again as new extents, a bounded part at a time. */
#include "rewrite.h"

#include "box.h"
#include "scan.h"
#include "write.h"

struct rewriter {
    const shore_core *core;
    shore_writing *writing;
    uint64_t row;
    const shore_range *box;
    uint64_t to_row;
    const shore_range *to_box;
};

static shore_status rewrite_part(void *context, const shore_view *view, const shore_range *box,
                                 const shore_cells *cells)
{
    const struct rewriter *rewriter = context;
    shore_run target = {rewriter->to_row + view->run.row - rewriter->row, view->run.rows};
    shore_range to_box[SHORE_MAX_DIMS];

    for (uint32_t axis = 0; axis < cells->ndim; axis++)
        to_box[axis] = range_select(rewriter->to_box[axis], range_locate(box[axis], rewriter->box[axis]));
    return write_cells(rewriter->core, rewriter->writing, cells, to_box, &target, 1);
}

shore_status rewrite_cells(const shore_core *core, shore_writing *writing, const shore_view *view, shore_run run,
                           const shore_range *box, uint64_t to_row, const shore_range *to_box)
{
    struct rewriter rewriter = {core, writing, run.row, box, to_row, to_box};

    return scan_cells(core, view, run, box, NULL, rewrite_part, &rewriter);
}
