/* Plans a painting, a window of rows at a time, so that a plan stays small however many placements the view has. */
#include "paint.h"

#include <sys/param.h>

#include "../arena.h"
#include "box.h"
#include "narrow.h"
#include "plan.h"

enum {
    WINDOW_PLACEMENTS = 16384
};

struct painter {
    struct painting *painting;
    paint_step *step;
    void *context;
};

shore_run paint_locate(const struct painting *painting, shore_run run)
{
    shore_range rows = range_intersect(shore_range_of(run), painting->region[0]);

    return (shore_run){rows.count ? range_locate(rows, painting->region[0]).start : 0, rows.count};
}

size_t paint_count_siblings(const shore_piece *pieces, size_t count)
{
    size_t found = 1;

    while (found < count && pieces[found].placement->extent == pieces[0].placement->extent)
        found++;
    return found;
}

/* Leaves out what falls between the rows that are wanted. */
static shore_status make_plan(const struct painting *painting, shore_arena *arena, const shore_view *view,
                              shore_run run, shore_plan *plan)
{
    size_t pieces = 0;
    size_t gaps = 0;

    shore_status status = plan_pieces(arena, view, run, painting->region + 1, plan);
    if (status != SHORE_OK || painting->region[0].step == 1)
        return status;

    for (size_t i = 0; i < plan->piece_count; i++) {
        if (paint_locate(painting, plan->pieces[i].run).rows > 0)
            plan->pieces[pieces++] = plan->pieces[i];
    }
    for (size_t i = 0; i < plan->gap_count; i++) {
        if (paint_locate(painting, plan->gaps[i]).rows > 0)
            plan->gaps[gaps++] = plan->gaps[i];
    }
    plan->piece_count = pieces;
    plan->gap_count = gaps;
    return SHORE_OK;
}

static shore_status paint_window(void *context, const shore_view *window)
{
    const struct painter *painter = context;
    AUTO_ARENA arena = {0};
    shore_plan plan;

    shore_status status = make_plan(painter->painting, &arena, window, window->run, &plan);
    return status == SHORE_OK ? painter->step(painter->painting, &arena, &plan, painter->context) : status;
}

shore_status paint_each_plan(struct painting *painting, paint_step *step, void *context)
{
    shore_run run = range_span(painting->region[0]);
    shore_status status = SHORE_OK;

    if (painting->per_row == 0 || run.rows == 0)
        return SHORE_OK;
    if (painting->view->count > WINDOW_PLACEMENTS)
        return narrow_each_window(painting->view, run, WINDOW_PLACEMENTS, paint_window,
                                  &(struct painter){painting, step, context});

    if (!painting->planned)
        status = make_plan(painting, painting->arena, painting->view, run, &painting->plan);
    painting->planned = status == SHORE_OK;
    return status == SHORE_OK ? step(painting, painting->arena, &painting->plan, context) : status;
}

shore_status paint_fail(const shore_piece *piece, const struct reader *reader, shore_status status)
{
    const shore_placement *placement = piece->placement;
    shore_run failed = reader_failed_rows(reader);
    uint64_t first = MAX(failed.row, placement->skip) - placement->skip;
    uint64_t end = MAX(failed.row + failed.rows, placement->skip) - placement->skip;
    shore_run rows = {placement->row + first, MIN(end, placement->rows) - first};

    if (first >= MIN(end, placement->rows))
        rows = piece->run;
    if (status != SHORE_DAMAGED)
        return fail(status, "%s unreadable: %s", shore_name_rows(rows).text, error_message());

    bool lost = reader->backend && reader->backend->descriptor.kind == SHORE_BACKEND_VOLATILE;
    return fail(status, "%s %s: %s", shore_name_rows(lost ? piece->run : rows).text, lost ? "lost" : "damaged",
                error_message());
}
