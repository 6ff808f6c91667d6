/* Reads cells and writes them again as new extents, a bounded part at a time. */
#include "rewrite.h"

#include "parts.h"
#include "read.h"
#include "write.h"

struct rewriter {
    const shore_core *core;
    shore_writing *writing;
    uint64_t to_row;
    const shore_range *to_box;
};

static shore_status rewrite_part(void *context, const struct part *part, const shore_view *view, const shore_range *box,
                                 uint64_t size)
{
    const struct rewriter *rewriter = context;
    shore_run target = {rewriter->to_row + part->run.row, part->run.rows};
    shore_range to_box[SHORE_MAX_DIMS];
    shore_cells cells = {0};
    uint64_t bytes_read = 0;

    (void)size;
    part_select(part, rewriter->to_box, view->column.layout.ndim, to_box);
    shore_status status = read_cells(rewriter->core, view, view->run, box, NULL, &cells, &bytes_read);
    if (status == SHORE_OK)
        status = write_cells(rewriter->core, rewriter->writing, &cells, to_box, &target, 1);
    free(cells.data);
    free(cells.offsets);
    return status;
}

shore_status rewrite_cells(const shore_core *core, shore_writing *writing, const shore_view *view, shore_run run,
                           const shore_range *box, uint64_t to_row, const shore_range *to_box)
{
    return parts_visit(view, run, box, LARGEST_EXTENT, rewrite_part, &(struct rewriter){core, writing, to_row, to_box});
}
