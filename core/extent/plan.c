/* Works out which placements show in a run of rows and a box, and what was never written.
 *
 * A sweep along the rows cuts them into bands, in each of which the same placements are present. Within a band the same
 * is done along each axis of the cell in turn, until the top placement covers all that is left.
 */
#include "plan.h"

#include <sys/param.h>

#include "../arena.h"
#include "box.h"
#include "sweep.h"

/* A placement that reaches into the request. */
struct layer {
    const shore_placement *placement;
    shore_range rows;             /* counted from the request's first */
    const shore_range *positions; /* its elements, as indices into the requested box */
    uint32_t whole_from;          /* it covers this axis and all later ones */
    bool shows;                   /* in the present band */
    size_t last_piece;            /* its index in the plan plus 1, or 0 */
};

struct planner {
    shore_arena *arena;
    shore_plan *plan;
    const shore_range *box;
    const shore_range *whole; /* the positions of a layer that covers the box */
    uint32_t ndim;
    uint32_t sliced_axes; /* every layer covers the later ones */
    struct layer *layers; /* from the top down; sweeps know them by their index */
    size_t count;
    struct sweep *sweeps; /* one for each axis of the cell */
    bool incomplete;      /* in the present band, some element has no layer, */
    bool stacked;         /* and some element has several */
};

static int compare_numbers(uint64_t one, uint64_t other)
{
    return (one > other) - (one < other);
}

/* Only the placements of one compaction tie. They agree on the content, but each plan must see them in one order. */
static int compare_depth(const void *one, const void *other)
{
    return shore_compare_age(((const struct layer *)other)->placement, ((const struct layer *)one)->placement);
}

static int compare_pieces(const void *one, const void *other)
{
    const shore_piece *first = one;
    const shore_piece *second = other;
    int order = shore_compare_age(first->placement, second->placement);

    return order != 0 ? order : compare_numbers(first->run.row, second->run.row);
}

/* Marks the layers that show. They are in order from the top, and all cover the same indices of the earlier axes. */
static void look_down(struct planner *planner, uint32_t axis, const size_t *present, size_t count)
{
    if (count == 0) {
        planner->incomplete = true;
        return;
    }
    if (planner->layers[present[0]].whole_from <= axis) {
        planner->layers[present[0]].shows = true;
        planner->stacked |= count > 1;
        return;
    }

    struct sweep *sweep = &planner->sweeps[axis];
    sweep_begin(sweep, planner->box[axis].count);
    for (size_t i = 0; i < count; i++)
        sweep_add(sweep, &planner->layers[present[i]].positions[axis], present[i]);
    while (sweep_next(sweep))
        look_down(planner, axis + 1, sweep->present, sweep->count);
}

static shore_status add_run(shore_arena *arena, shore_run **runs, size_t *count, shore_run run)
{
    if (*count > 0 && (*runs)[*count - 1].row + (*runs)[*count - 1].rows == run.row) {
        (*runs)[*count - 1].rows += run.rows;
        return SHORE_OK;
    }
    *runs = arena_grow(arena, *runs, *count, sizeof **runs);
    if (!*runs)
        return SHORE_NO_MEMORY;
    (*runs)[(*count)++] = run;
    return SHORE_OK;
}

static shore_status add_piece(struct planner *planner, struct layer *layer, shore_run band)
{
    shore_plan *plan = planner->plan;
    shore_run *last = layer->last_piece ? &plan->pieces[layer->last_piece - 1].run : NULL;

    if (last && last->row + last->rows == band.row) {
        last->rows += band.rows;
        return SHORE_OK;
    }
    plan->pieces = arena_grow(planner->arena, plan->pieces, plan->piece_count, sizeof *plan->pieces);
    if (!plan->pieces)
        return SHORE_NO_MEMORY;
    plan->pieces[plan->piece_count++] = (shore_piece){layer->placement, band};
    layer->last_piece = plan->piece_count;
    return SHORE_OK;
}

static shore_status plan_band(struct planner *planner, shore_run band, const size_t *present, size_t count)
{
    shore_plan *plan = planner->plan;
    double painted = 0;
    size_t showing = 0;

    planner->incomplete = planner->stacked = false;
    look_down(planner, 0, present, count);

    for (size_t i = 0; i < count; i++) {
        struct layer *layer = &planner->layers[present[i]];
        if (!layer->shows)
            continue;
        layer->shows = false;
        showing++;
        painted += (double)shore_box_elements(layer->positions, planner->ndim);
        shore_status status = add_piece(planner, layer, band);
        if (status != SHORE_OK)
            return status;
    }

    plan->layered |= planner->stacked && showing > 1;
    if (planner->incomplete)
        return add_run(planner->arena, &plan->gaps, &plan->gap_count, band);
    if (painted > 2 * (double)shore_box_elements(planner->box, planner->ndim))
        return add_run(planner->arena, &plan->buried, &plan->buried_count, band);
    return SHORE_OK;
}

static shore_status sweep_rows(struct planner *planner, shore_run run)
{
    struct sweep sweep;

    shore_status status = sweep_allocate(&sweep, planner->arena, planner->count);
    if (status != SHORE_OK)
        return status;

    sweep_begin(&sweep, run.rows);
    for (size_t i = 0; i < planner->count; i++)
        sweep_add(&sweep, &planner->layers[i].rows, i);
    while (status == SHORE_OK && sweep_next(&sweep)) {
        shore_run band = {run.row + sweep.start, sweep.end - sweep.start};
        status = plan_band(planner, band, sweep.present, sweep.count);
    }
    return status;
}

/* Adds a layer if the placement reaches into the request. */
static shore_status add_layer(struct planner *planner, const shore_placement *placement, shore_run run)
{
    shore_range in_cell[SHORE_MAX_DIMS];
    shore_range positions[SHORE_MAX_DIMS];
    uint64_t first = MAX(placement->row, run.row);
    uint64_t end = MIN(placement->row + placement->rows, run.row + run.rows);

    if (first >= end || !box_intersect(placement->extent->box, planner->box, planner->ndim, in_cell, positions))
        return SHORE_OK;

    size_t size = planner->ndim * sizeof *positions;
    struct layer layer = {placement, {first - run.row, end - first, 1}, planner->whole, planner->ndim};
    while (layer.whole_from > 0 && positions[layer.whole_from - 1].count == planner->box[layer.whole_from - 1].count)
        layer.whole_from--;
    if (layer.whole_from > 0)
        layer.positions = arena_duplicate(planner->arena, positions, size);
    planner->sliced_axes = MAX(planner->sliced_axes, layer.whole_from);
    planner->layers[planner->count++] = layer;
    return layer.positions ? SHORE_OK : SHORE_NO_MEMORY;
}

shore_status plan_pieces(shore_arena *arena, const shore_view *view, shore_run run, const shore_range *box,
                         shore_plan *plan)
{
    shore_range whole[SHORE_MAX_DIMS];
    struct sweep sweeps[SHORE_MAX_DIMS];
    struct planner planner = {arena, plan, box, whole, view->column.layout.ndim, .sweeps = sweeps};

    *plan = (shore_plan){0};
    for (uint32_t axis = 0; axis < planner.ndim; axis++)
        whole[axis] = (shore_range){0, box[axis].count, 1};

    planner.layers = arena_allocate(arena, view->count * sizeof *planner.layers);
    shore_status status = planner.layers ? SHORE_OK : SHORE_NO_MEMORY;
    for (size_t i = 0; status == SHORE_OK && i < view->count; i++)
        status = add_layer(&planner, &view->placements[i], run);
    for (uint32_t axis = 0; status == SHORE_OK && axis < planner.sliced_axes; axis++)
        status = sweep_allocate(&sweeps[axis], arena, planner.count);
    if (status != SHORE_OK)
        return status;

    qsort(planner.layers, planner.count, sizeof *planner.layers, compare_depth);
    status = sweep_rows(&planner, run);
    if (status == SHORE_OK && plan->piece_count > 1)
        qsort(plan->pieces, plan->piece_count, sizeof *plan->pieces, compare_pieces);
    return status;
}
