/* Turns a column's placements, which shadow each other, into mappings that do not. */
#include "resolve.h"

#include <sys/param.h>

/* Where pieces overlap, each is compared with all others of its window. */
enum {
    WINDOW_PLACEMENTS = 256
};

struct resolver {
    shore_task *task;
    shore_mapping *mappings;
    size_t count;
    bool complete;
};

static shore_status cut_holes(shore_task *task, shore_mapping *mapping, const shore_piece *above, size_t count)
{
    const shore_extent *extent = mapping->extent;
    shore_hole *holes = NULL;

    for (const shore_piece *piece = above; piece < above + count; piece++) {
        uint64_t first = MAX(piece->run.row, mapping->run.row);
        uint64_t end = MIN(piece->run.row + piece->run.rows, mapping->run.row + mapping->run.rows);
        shore_hole hole = {{first, end - first}};

        if (first >= end ||
            !task->core->intersect(piece->placement->extent->box, extent->box, extent->ndim, hole.box, hole.in_extent))
            continue;
        mapping->holes = holes = task->host->grow(task->arena, holes, mapping->hole_count, sizeof *holes);
        if (!holes)
            return SHORE_NO_MEMORY;
        holes[mapping->hole_count++] = hole;
    }
    return SHORE_OK;
}

static shore_status resolve_window(void *context, const shore_view *window)
{
    struct resolver *resolver = context;
    shore_task *task = resolver->task;
    SHORE_SCRATCH(scratch, task);
    shore_range cell[SHORE_MAX_DIMS];
    shore_plan plan;

    shore_whole_box(&window->column.layout, cell);
    shore_status status = task->core->plan(&scratch.arena, window, window->run, cell, &plan);
    resolver->complete &= plan.gap_count == 0;

    for (size_t i = 0; status == SHORE_OK && i < plan.piece_count; i++) {
        const shore_piece *piece = &plan.pieces[i];
        const shore_placement *placement = piece->placement;

        resolver->mappings = task->host->grow(task->arena, resolver->mappings, resolver->count, sizeof(shore_mapping));
        if (!resolver->mappings)
            return SHORE_NO_MEMORY;
        shore_mapping *mapping = &resolver->mappings[resolver->count++];
        *mapping = (shore_mapping){placement->extent, piece->run, placement->skip + piece->run.row - placement->row};
        if (plan.layered)
            status = cut_holes(task, mapping, piece + 1, plan.piece_count - i - 1);
    }
    return status;
}

shore_status resolve_mappings(shore_task *task, const shore_view *view, shore_mapped_column *column, bool *complete)
{
    struct resolver resolver = {task, .complete = true};
    shore_range cell[SHORE_MAX_DIMS];
    shore_status status = SHORE_OK;

    shore_whole_box(&view->column.layout, cell);
    if (shore_box_elements(cell, view->column.layout.ndim) > 0)
        status = task->core->each_window(view, view->run, WINDOW_PLACEMENTS, resolve_window, &resolver);
    column->mappings = resolver.mappings;
    column->count = resolver.count;
    *complete = resolver.complete;
    return status;
}
