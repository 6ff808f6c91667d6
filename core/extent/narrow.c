/* Goes through a view in order of row, and shows a few of its rows at a time as a view of their own. */
#include "narrow.h"

#include <sys/param.h>

#include "../error.h"

struct narrowing {
    shore_view view; /* the present rows, with only the placements that reach them */
    size_t capacity;
    const shore_placement **reaching; /* all that reach the whole run, by first row */
    size_t count;
    size_t next;
};

static int compare_first_rows(const void *one, const void *other)
{
    uint64_t first = (*(const shore_placement *const *)one)->row;
    uint64_t second = (*(const shore_placement *const *)other)->row;

    return (first > second) - (first < second);
}

static shore_status narrow_begin(struct narrowing *narrowing, const shore_view *view, shore_run run)
{
    *narrowing = (struct narrowing){
        .view = {view->column},
        .reaching = malloc(MAX(view->count, 1) * sizeof(const shore_placement *)),
    };
    if (!narrowing->reaching)
        return fail_memory();

    for (size_t i = 0; i < view->count; i++) {
        const shore_placement *placement = &view->placements[i];
        if (placement->row < run.row + run.rows && placement->row + placement->rows > run.row)
            narrowing->reaching[narrowing->count++] = placement;
    }
    qsort(narrowing->reaching, narrowing->count, sizeof(const shore_placement *), compare_first_rows);
    return SHORE_OK;
}

static void narrow_end(struct narrowing *narrowing)
{
    free(narrowing->reaching);
    free(narrowing->view.placements);
}

/* Moves on to a run that starts and ends no earlier than the last. */
static shore_status narrow_to(struct narrowing *narrowing, shore_run run)
{
    shore_view *view = &narrowing->view;
    size_t end = narrowing->next;
    size_t kept = 0;

    for (size_t i = 0; i < view->count; i++) {
        if (view->placements[i].row + view->placements[i].rows > run.row)
            view->placements[kept++] = view->placements[i];
    }
    view->count = kept;
    view->run = run;

    while (end < narrowing->count && narrowing->reaching[end]->row < run.row + run.rows)
        end++;
    size_t needed = kept + end - narrowing->next;
    if (needed > narrowing->capacity) {
        shore_placement *larger = realloc(view->placements, needed * sizeof *larger);
        if (!larger)
            return fail_memory();
        view->placements = larger;
        narrowing->capacity = needed;
    }
    while (narrowing->next < end)
        view->placements[view->count++] = *narrowing->reaching[narrowing->next++];
    return SHORE_OK;
}

/* The first row, after `row`, before which about `most` further placements start; `end` if fewer are left. */
static uint64_t window_end(const struct narrowing *narrowing, uint64_t row, uint64_t end, size_t most)
{
    size_t beyond = narrowing->next + most;

    return beyond < narrowing->count ? MAX(narrowing->reaching[beyond]->row, row + 1) : end;
}

shore_status narrow_each_window(const shore_view *view, shore_run run, size_t most, shore_view_visitor *visit,
                                void *context)
{
    __attribute__((cleanup(narrow_end))) struct narrowing narrowing;
    uint64_t end = run.row + run.rows;

    shore_status status = narrow_begin(&narrowing, view, run);
    for (uint64_t row = run.row; status == SHORE_OK && row < end; row += narrowing.view.run.rows) {
        status = narrow_to(&narrowing, (shore_run){row, window_end(&narrowing, row, end, most) - row});
        if (status == SHORE_OK)
            status = visit(context, &narrowing.view);
    }
    return status;
}
