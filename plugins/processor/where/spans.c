/* Which extents the rows of an operand come from, and the windows that a search is cut into. */
#include <sys/param.h>

#include "search.h"

/* As many rows as an index has at most, so that each is consulted once. */
#define WINDOW_ROWS (UINT64_C(1) << 20)

enum {
    PLANNED_PLACEMENTS = 16384
};

struct gathering {
    struct search *search;
    const struct operand *operand;
    struct holding *holding;
};

/* An operand is one element, so its pieces never overlap. */
static shore_status add_spans(void *context, const shore_view *view)
{
    const struct gathering *gathering = context;
    struct holding *holding = gathering->holding;
    shore_task *task = gathering->search->task;
    SHORE_SCRATCH(scratch, task);
    shore_plan plan;

    shore_status status = task->core->plan(&scratch.arena, view, view->run, gathering->operand->box, &plan);
    if (status == SHORE_OK && plan.gap_count > 0 && task->patient && strcmp(shore_text(task, "operation"), "get") == 0)
        return task->host->fail(SHORE_UNWRITTEN, "%s not yet in the column \"%s\"", shore_name_rows(plan.gaps[0]).text,
                                gathering->operand->name);

    for (size_t i = 0; status == SHORE_OK && i < plan.piece_count; i++) {
        const shore_piece *piece = &plan.pieces[i];
        const shore_placement *placement = piece->placement;

        holding->spans = task->host->grow(task->arena, holding->spans, holding->count, sizeof *holding->spans);
        if (!holding->spans)
            return SHORE_NO_MEMORY;
        holding->spans[holding->count++] =
            (struct span){placement->extent, piece->run, placement->skip + piece->run.row - placement->row};
    }
    return status;
}

static int compare_spans(const void *one, const void *other)
{
    return compare_keys(&((const struct span *)one)->run.row, &((const struct span *)other)->run.row);
}

shore_status spans_gather(struct search *search, size_t operand, const shore_view *view)
{
    static const char zeros[2 * sizeof(double)];
    shore_task *task = search->task;
    struct gathering gathering = {search, &search->expression.operands[operand], &search->holdings[operand]};
    struct holding *holding = gathering.holding;

    shore_element *fill = task->host->allocate(task->arena, sizeof *fill);
    if (!fill)
        return SHORE_NO_MEMORY;
    *fill = (shore_element){zeros, shore_datatype_size(view->column.layout.datatype)};

    shore_status status = task->core->each_window(view, view->run, PLANNED_PLACEMENTS, add_spans, &gathering);
    if (status != SHORE_OK || holding->count == 0)
        return status;
    qsort(holding->spans, holding->count, sizeof *holding->spans, compare_spans);

    shore_excerpt excerpt = {view, shore_range_of(view->run), gathering.operand->box, .fill = fill,
                             .bytes_read = &search->bytes_read};
    return task->core->open_excerpt(task->core, task->arena, &excerpt, &holding->source);
}

static const struct holding *choose_leader(const struct search *search)
{
    for (const struct holding *holding = search->holdings;
         holding < search->holdings + search->expression.operand_count; holding++) {
        if (holding->count > 0 && holding->spans[holding->count / 2].extent->index_size > 0)
            return holding;
    }
    return search->holdings;
}

/* Rows join the last window if that stays within its size. */
static shore_status add_rows(struct search *search, shore_run run)
{
    shore_task *task = search->task;
    struct window *last = search->window_count > 0 ? &search->windows[search->window_count - 1] : NULL;

    if (last && run.row + run.rows - last->run.row <= WINDOW_ROWS) {
        last->run.rows = run.row + run.rows - last->run.row;
        return SHORE_OK;
    }

    struct window *windows = task->host->grow(task->arena, search->windows, search->window_count, sizeof *windows);
    if (!windows)
        return SHORE_NO_MEMORY;
    windows[search->window_count++] = (struct window){run};
    search->windows = windows;
    return SHORE_OK;
}

shore_status spans_cut_windows(struct search *search)
{
    const struct holding *leader = choose_leader(search);
    shore_status status = SHORE_OK;

    for (size_t i = 0; i < leader->count; i++) {
        shore_run run = leader->spans[i].run;

        for (uint64_t done = 0; status == SHORE_OK && done < run.rows; done += WINDOW_ROWS)
            status = add_rows(search, (shore_run){run.row + done, MIN(run.rows - done, WINDOW_ROWS)});
    }
    return status;
}

bool spans_next(const struct holding *holding, shore_run window, struct span *span)
{
    uint64_t row = span->extent ? span->run.row + span->run.rows : window.row;
    uint64_t end = window.row + window.rows;
    size_t first = 0;

    for (size_t after = holding->count; first < after;) {
        size_t middle = first + (after - first) / 2;
        if (holding->spans[middle].run.row + holding->spans[middle].run.rows <= row)
            first = middle + 1;
        else
            after = middle;
    }
    if (row == end || first == holding->count || holding->spans[first].run.row >= end)
        return false;

    const struct span *whole = &holding->spans[first];
    row = MAX(row, whole->run.row);
    *span = (struct span){
        whole->extent, {row, MIN(end, whole->run.row + whole->run.rows) - row}, whole->skip + row - whole->run.row};
    return true;
}
