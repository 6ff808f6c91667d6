/* Plans a painting, a window of rows at a time, so that a plan stays small however many placements the view has. */
#include "paint.h"

#include <sys/param.h>

#include "../arena.h"
#include "narrow.h"
#include "plan.h"

enum {
    WINDOW_PLACEMENTS = 16384
};

static shore_status visit_windows(struct painting *painting, paint_step *step, void *context)
{
    AUTO_NARROWING narrowing;
    uint64_t end = painting->run.row + painting->run.rows;

    shore_status status = narrow_begin(&narrowing, painting->view, painting->run);
    for (uint64_t row = painting->run.row; status == SHORE_OK && row < end;) {
        SCOPED_ARENA arena = {0};
        shore_run window = {row, narrow_limit(&narrowing, row, end, WINDOW_PLACEMENTS) - row};
        shore_plan plan;

        status = narrow_to(&narrowing, window);
        if (status == SHORE_OK)
            status = plan_pieces(&arena, &narrowing.view, window, painting->box, &plan);
        if (status == SHORE_OK)
            status = step(painting, &arena, &plan, context);
        row += window.rows;
    }
    return status;
}

shore_status paint_each_plan(struct painting *painting, paint_step *step, void *context)
{
    shore_status status = SHORE_OK;

    if (painting->per_row == 0 || painting->run.rows == 0)
        return SHORE_OK;
    if (painting->view->count > WINDOW_PLACEMENTS)
        return visit_windows(painting, step, context);

    if (!painting->planned)
        status = plan_pieces(painting->arena, painting->view, painting->run, painting->box, &painting->plan);
    painting->planned = status == SHORE_OK;
    return status == SHORE_OK ? step(painting, painting->arena, &painting->plan, context) : status;
}

void paint_close(struct painting *painting, struct reader *reader)
{
    painting->bytes_read += reader->bytes_read;
    reader_close(reader);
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
    return fail(status, "%s %s: %s", shore_name_rows(rows).text, status == SHORE_DAMAGED ? "damaged" : "unreadable",
                error_message());
}
