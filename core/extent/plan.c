/* Works out which placements show in a run of rows and a box, and what was never written.
 *
 * A sweep along the rows cuts them into bands, in each of which the same placements are present. Within a band the same
 * is done along each axis of the cell in turn, until the top placement covers all that is left.
 */
#include "plan.h"

#include <sys/param.h>

#include "../arena.h"
#include "box.h"

/* A placement that reaches into the request. */
struct layer {
    const shore_placement *placement;
    const shore_range *positions; /* its elements, as indices into the requested box */
    uint32_t whole_from;          /* it covers this axis and all later ones */
    bool shows;                   /* in the present band */
    size_t last_piece;            /* its index in the plan plus 1, or 0 */
};

struct planner {
    shore_arena *arena;
    shore_plan *plan;
    const shore_range *box;
    uint32_t ndim;
    struct layer **scratch[SHORE_MAX_DIMS];
    bool incomplete; /* in the present band, some element has no layer, */
    bool stacked;    /* and some element has several */
};

static int compare_numbers(uint64_t one, uint64_t other)
{
    return (one > other) - (one < other);
}

/* Only the placements of one compaction tie. They agree on the content, but each plan must see them in one order. */
static int compare_age(const shore_placement *one, const shore_placement *other)
{
    int order = compare_numbers(one->sequence, other->sequence);

    return order != 0 ? order : compare_numbers((uint64_t)one->extent->id, (uint64_t)other->extent->id);
}

static int compare_first_rows(const void *one, const void *other)
{
    return compare_numbers(((const struct layer *)one)->placement->row, ((const struct layer *)other)->placement->row);
}

static int compare_pieces(const void *one, const void *other)
{
    const shore_piece *first = one;
    const shore_piece *second = other;
    int order = compare_age(first->placement, second->placement);

    return order != 0 ? order : compare_numbers(first->run.row, second->run.row);
}

/* Whether the range has the position. Lowers *change to the next position at which the answer differs. */
static bool probe(shore_range range, uint64_t position, uint64_t *change)
{
    uint64_t end = range.start + (range.count - 1) * range.step + 1;

    if (position >= end)
        return false;
    if (position < range.start) {
        *change = MIN(*change, range.start);
        return false;
    }

    uint64_t past = (position - range.start) % range.step;
    uint64_t next = range.step == 1 ? end : position + (past == 0 ? 1 : range.step - past);
    *change = MIN(*change, next);
    return past == 0;
}

/* Marks the layers that show. They are in order from the top, and all cover the same indices of the earlier axes. */
static void look_down(struct planner *planner, uint32_t axis, struct layer **layers, size_t count)
{
    if (count == 0) {
        planner->incomplete = true;
        return;
    }
    if (axis == planner->ndim || layers[0]->whole_from <= axis) {
        layers[0]->shows = true;
        planner->stacked |= count > 1;
        return;
    }

    for (uint64_t position = 0, change; position < planner->box[axis].count; position = change) {
        struct layer **present = planner->scratch[axis];
        size_t found = 0;

        change = planner->box[axis].count;
        for (size_t i = 0; i < count; i++) {
            if (layers[i]->whole_from <= axis || probe(layers[i]->positions[axis], position, &change))
                present[found++] = layers[i];
        }
        look_down(planner, axis + 1, present, found);
    }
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

static shore_status plan_band(struct planner *planner, shore_run band, struct layer **layers, size_t count)
{
    shore_plan *plan = planner->plan;
    double painted = 0;
    size_t showing = 0;

    planner->incomplete = planner->stacked = false;
    look_down(planner, 0, layers, count);

    for (size_t i = 0; i < count; i++) {
        if (!layers[i]->shows)
            continue;
        layers[i]->shows = false;
        showing++;
        painted += (double)shore_box_elements(layers[i]->positions, planner->ndim);
        shore_status status = add_piece(planner, layers[i], band);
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

static size_t insert_by_age(struct layer **present, size_t count, struct layer *layer)
{
    size_t at = count;

    for (; at > 0 && compare_age(present[at - 1]->placement, layer->placement) < 0; at--)
        present[at] = present[at - 1];
    present[at] = layer;
    return count + 1;
}

/* Keeps the layers that reach `row`, and lowers *change to the first row at which one of them ends. */
static size_t keep_reaching(struct layer **present, size_t count, uint64_t row, uint64_t *change)
{
    size_t kept = 0;

    for (size_t i = 0; i < count; i++) {
        uint64_t end = present[i]->placement->row + present[i]->placement->rows;
        if (end > row) {
            present[kept++] = present[i];
            *change = MIN(*change, end);
        }
    }
    return kept;
}

static shore_status sweep_rows(struct planner *planner, shore_run run, struct layer *layers, size_t count)
{
    struct layer **present = arena_allocate(planner->arena, count * sizeof(struct layer *));
    shore_status status = present ? SHORE_OK : SHORE_NO_MEMORY;
    uint64_t end = run.row + run.rows;
    size_t present_count = 0;
    size_t next = 0;

    qsort(layers, count, sizeof *layers, compare_first_rows);
    for (uint64_t row = run.row, change; status == SHORE_OK && row < end; row = change) {
        for (; next < count && layers[next].placement->row <= row; next++)
            present_count = insert_by_age(present, present_count, &layers[next]);
        change = next < count ? layers[next].placement->row : end;
        present_count = keep_reaching(present, present_count, row, &change);
        status = plan_band(planner, (shore_run){row, change - row}, present, present_count);
    }
    return status;
}

/* Adds a layer if the placement reaches into the request. */
static shore_status add_layer(struct planner *planner, const shore_placement *placement, shore_run run,
                              struct layer *layers, size_t *count)
{
    shore_range in_cell[SHORE_MAX_DIMS];
    shore_range positions[SHORE_MAX_DIMS];
    struct layer layer = {.placement = placement, .positions = planner->box, .whole_from = planner->ndim};

    if (placement->row >= run.row + run.rows || placement->row + placement->rows <= run.row ||
        !box_intersect(placement->extent->box, planner->box, planner->ndim, in_cell, positions))
        return SHORE_OK;

    while (layer.whole_from > 0 && positions[layer.whole_from - 1].count == planner->box[layer.whole_from - 1].count)
        layer.whole_from--;
    if (layer.whole_from > 0)
        layer.positions = arena_duplicate(planner->arena, positions, planner->ndim * sizeof *positions);
    layers[(*count)++] = layer;
    return layer.positions ? SHORE_OK : SHORE_NO_MEMORY;
}

shore_status plan_pieces(shore_arena *arena, const shore_view *view, shore_run run, const shore_range *box,
                         shore_plan *plan)
{
    struct planner planner = {.arena = arena, .plan = plan, .box = box, .ndim = view->column.layout.ndim};
    struct layer *layers = arena_allocate(arena, view->count * sizeof *layers);
    shore_status status = layers ? SHORE_OK : SHORE_NO_MEMORY;
    size_t count = 0;

    *plan = (shore_plan){0};
    for (size_t i = 0; status == SHORE_OK && i < view->count; i++)
        status = add_layer(&planner, &view->placements[i], run, layers, &count);
    for (uint32_t axis = 0; status == SHORE_OK && axis < planner.ndim; axis++) {
        planner.scratch[axis] = arena_allocate(arena, count * sizeof(struct layer *));
        status = planner.scratch[axis] ? SHORE_OK : SHORE_NO_MEMORY;
    }
    if (status == SHORE_OK)
        status = sweep_rows(&planner, run, layers, count);
    if (status == SHORE_OK && plan->piece_count > 1)
        qsort(plan->pieces, plan->piece_count, sizeof *plan->pieces, compare_pieces);
    return status;
}
