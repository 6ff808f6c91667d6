/* Goes through what is written in a view, and passes over its gaps. */
#include "written.h"

#include <sys/param.h>

#include "../arena.h"
#include "box.h"
#include "narrow.h"
#include "plan.h"

/* A visitor that reads looks through all placements of its view, so it is given few at a time. */
enum {
    WINDOW_PLACEMENTS = 256
};

struct tour {
    const shore_range *box;
    shore_range whole[SHORE_MAX_DIMS]; /* the positions of all of it */
    shore_written_visitor *visit;
    void *context;
};

static int compare_rows(const void *one, const void *other)
{
    uint64_t first = ((const shore_piece *)one)->run.row;
    uint64_t second = ((const shore_piece *)other)->run.row;

    return (first > second) - (first < second);
}

/* The pieces are in order of row. */
static shore_status visit_gap(const struct tour *tour, const shore_view *window, const shore_plan *plan, shore_run gap)
{
    shore_status status = SHORE_OK;

    for (size_t i = 0; status == SHORE_OK && i < plan->piece_count && plan->pieces[i].run.row < gap.row + gap.rows;
         i++) {
        const shore_piece *piece = &plan->pieces[i];
        uint64_t first = MAX(gap.row, piece->run.row);
        uint64_t end = MIN(gap.row + gap.rows, piece->run.row + piece->run.rows);
        shore_range box[SHORE_MAX_DIMS];
        shore_range positions[SHORE_MAX_DIMS];

        if (first < end &&
            box_intersect(piece->placement->extent->box, tour->box, window->column.layout.ndim, box, positions))
            status = tour->visit(tour->context, window, (shore_run){first, end - first}, box, positions);
    }
    return status;
}

static shore_status visit_window(void *context, const shore_view *window)
{
    const struct tour *tour = context;
    AUTO_ARENA arena = {0};
    uint64_t row = window->run.row;
    shore_plan plan;

    shore_status status = plan_pieces(&arena, window, window->run, tour->box, &plan);
    if (status == SHORE_OK && plan.gap_count > 0 && plan.piece_count > 0)
        qsort(plan.pieces, plan.piece_count, sizeof *plan.pieces, compare_rows);

    for (size_t i = 0; status == SHORE_OK && i <= plan.gap_count; i++) {
        shore_run gap = i < plan.gap_count ? plan.gaps[i] : (shore_run){window->run.row + window->run.rows};

        if (gap.row > row)
            status = tour->visit(tour->context, window, (shore_run){row, gap.row - row}, tour->box, tour->whole);
        if (status == SHORE_OK && gap.rows > 0)
            status = visit_gap(tour, window, &plan, gap);
        row = gap.row + gap.rows;
    }
    return status;
}

shore_status written_each(const shore_view *view, const shore_range *box, shore_written_visitor *visit, void *context)
{
    struct tour tour = {box, .visit = visit, .context = context};
    uint32_t ndim = view->column.layout.ndim;

    if (shore_box_elements(box, ndim) == 0)
        return SHORE_OK;
    for (uint32_t axis = 0; axis < ndim; axis++)
        tour.whole[axis] = (shore_range){0, box[axis].count, 1};
    return narrow_each_window(view, view->run, WINDOW_PLACEMENTS, visit_window, &tour);
}
