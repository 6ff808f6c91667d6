/* Plans a painting, a window of rows at a time, so that a plan stays small however many placements the view has. */
#include "paint.h"

#include <sys/param.h>

#include "../arena.h"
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

static shore_status paint_window(void *context, const shore_view *window)
{
    const struct painter *painter = context;
    SCOPED_ARENA arena = {0};
    shore_plan plan;

    shore_status status = plan_pieces(&arena, window, window->run, painter->painting->box, &plan);
    return status == SHORE_OK ? painter->step(painter->painting, &arena, &plan, painter->context) : status;
}

shore_status paint_each_plan(struct painting *painting, paint_step *step, void *context)
{
    shore_status status = SHORE_OK;

    if (painting->per_row == 0 || painting->run.rows == 0)
        return SHORE_OK;
    if (painting->view->count > WINDOW_PLACEMENTS)
        return narrow_each_window(painting->view, painting->run, WINDOW_PLACEMENTS, paint_window,
                                  &(struct painter){painting, step, context});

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
    if (status != SHORE_DAMAGED)
        return fail(status, "%s unreadable: %s", shore_name_rows(rows).text, error_message());

    bool lost = reader->backend && reader->backend->descriptor.kind == SHORE_BACKEND_VOLATILE;
    return fail(status, "%s %s: %s", shore_name_rows(lost ? piece->run : rows).text, lost ? "lost" : "damaged",
                error_message());
}
