/* Compacts columns, a window of rows at a time.
 *
 * What is rewritten is the content that the window's view shows, and it is placed at that view's sequence number: above
 * all that the view has, and below all that was committed since. Whatever then no longer shows is dropped.
 */
#include "rewrite.h"

/* Plans a view, and counts the rows in which each of its placements shows. */
static shore_status look(struct window *window, const shore_view *view)
{
    const struct round *round = window->round;

    window->shown = window_allocate(window, view->count, sizeof *window->shown);
    if (!window->shown)
        return SHORE_NO_MEMORY;
    shore_status status = round->core->plan(window->arena, view, view->run, window->cell, &window->plan);
    for (size_t i = 0; status == SHORE_OK && i < window->plan.piece_count; i++)
        window->shown[window->plan.pieces[i].placement - view->placements] += window->plan.pieces[i].run.rows;
    return status;
}

/* Plans again, with the new placements on top. A carried extent's twin shows exactly where that does. */
static shore_status look_again(struct window *window)
{
    const shore_written *written = &window->writing.written;
    const shore_written *added =
        &(shore_written){0, written->placements + window->carried_count, written->count - window->carried_count};
    shore_view both = window->view;

    both.count += added->count;
    both.placements = window_allocate(window, both.count, sizeof *both.placements);
    if (!both.placements)
        return SHORE_NO_MEMORY;
    for (size_t i = 0; i < added->count; i++)
        added->placements[i].sequence = window->view.stamp.sequence;
    memcpy(both.placements, window->view.placements, window->view.count * sizeof *both.placements);
    memcpy(both.placements + window->view.count, added->placements, added->count * sizeof *both.placements);
    return look(window, &both);
}

static void count_kept(shore_visit *visit, const shore_placement *placement)
{
    visit->kept_placements++;
    visit->kept_bytes += size_of_rows(placement->extent, placement->rows);
}

static shore_status exchange(struct window *window, shore_visit *visit)
{
    struct round *round = window->round;
    const shore_written *added = &window->writing.written;
    size_t count = 0;

    shore_placement *hidden = window_allocate(window, window->view.count, sizeof *hidden);
    if (!hidden)
        return SHORE_NO_MEMORY;
    for (size_t i = 0; i < window->view.count; i++) {
        const shore_placement *placement = &window->view.placements[i];
        if (is_own(window, placement) && (window->shown[i] == 0 || window->carried[i]))
            hidden[count++] = *placement;
        else if (is_own(window, placement))
            count_kept(visit, placement);
    }
    for (size_t i = 0; i < added->count; i++) {
        count_kept(visit, &added->placements[i]);
        round->rewritten_bytes += added->placements[i].extent->size;
    }
    if (count == 0 && added->count == 0)
        return SHORE_OK;

    /* What hides a placement, or was read in its stead, must be on the disk before that goes. */
    shore_status status = round->core->settle(round->core, 0);
    if (status == SHORE_OK)
        status = round->catalog->replace(round->instance, visit->column.id, added, hidden, count);
    round->dropped_extents += status == SHORE_OK ? count : 0;
    return status;
}

static shore_status compact_view(struct window *window, shore_visit *visit)
{
    shore_whole_box(&window->view.column.layout, window->cell);

    window->carried = window_allocate(window, window->view.count, sizeof *window->carried);
    shore_status status = window->carried ? look(window, &window->view) : SHORE_NO_MEMORY;
    if (status == SHORE_OK)
        status = rewrite_window(window);
    if (status == SHORE_OK && window->writing.written.count > 0)
        status = look_again(window);
    return status == SHORE_OK ? exchange(window, visit) : status;
}

struct progress {
    struct round *round;
    shore_visit visit;
};

static shore_status compact_window(shore_task *task, void *context)
{
    SHORE_SCRATCH(scratch, task);
    struct progress *progress = context;
    struct round *round = progress->round;
    shore_visit visit = progress->visit;
    struct window window = {
        .round = round,
        .arena = &scratch.arena,
        .rows = {visit.row, SHORE_ALL_ROWS},
        .writing = {.arena = &scratch.arena, .durable = true},
    };

    shore_status status =
        round->catalog->window(round->instance, window.arena, visit.column.id, &window.rows, &window.view);
    if (status == SHORE_OK && window.view.count > 0)
        status = compact_view(&window, &visit);
    round->core->end_writing(round->core, &window.writing, status);
    json_decref(window.writing.steps);

    uint64_t end = window.rows.row + window.rows.rows;
    visit.row = status == SHORE_NOT_FOUND || end == SHORE_ROW_LIMIT ? SHORE_ALL_ROWS : end;
    if (!window.unfinished)
        progress->visit = visit;
    return status == SHORE_NOT_FOUND ? SHORE_OK : status;
}

shore_status compact_column(struct round *round, shore_visit *visit)
{
    struct progress progress = {round, *visit};
    shore_status status;

    do
        status = shore_while_pinned(round->task, compact_window, &progress);
    while (status == SHORE_OK && progress.visit.row != SHORE_ALL_ROWS && !round_is_over(round));
    *visit = progress.visit;
    return status;
}

shore_status compact(struct round *round)
{
    shore_visit visit = {0};

    for (;;) {
        SHORE_SCRATCH(scratch, round->task);
        shore_status status = round->catalog->next_visit(round->instance, &scratch.arena, round->thorough, &visit);
        if (status != SHORE_OK || visit.column.id == 0)
            return status;

        status = compact_column(round, &visit);
        round_defer(round, status == SHORE_OK ? round->catalog->save_visit(round->instance, &visit) : status);
        if (round_is_over(round))
            return SHORE_OK;
    }
}
