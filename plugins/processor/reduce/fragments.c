/* Reduces along the rows of a partitioned object: each fragment's daemon does its part of a batch, and that is merged.
 *
 * For most statistics the part is running sums. For a percentile it is a window: the fragment's values, in order, from
 * one quantile to another. Those lie about the percentile, and are moved apart until the windows prove where it is. */
#include <math.h>
#include <sys/param.h>

#include "../common/fragment.h"
#include "ranks.h"
#include "reduction.h"

/* Of all fragments' parts of a batch. */
#define LARGEST_ANSWERS SHORE_MIB(128)

/* Half the width of the first window is this, and so many standard errors of a fragment's own percentile. */
#define LEAST_MARGIN 0.01
#define STANDARD_ERRORS 5
#define WIDENING 3

enum {
    MOST_SLOTS = 1 << 18
};

struct parts {
    shore_errand *errands;
    size_t count;
    json_t *steps;    /* of each */
    uint64_t *widths; /* of each, the numbers in a slot */
};

#define AUTO_PARTS __attribute__((cleanup(parts_clear))) struct parts

static void parts_clear(struct parts *parts)
{
    for (size_t i = 0; i < parts->count; i++)
        free(parts->errands[i].cells.data);
    free(parts->errands);
    free(parts->widths);
    json_decref(parts->steps);
}

static const double *part_of(const struct parts *parts, size_t index, size_t slot)
{
    return (const double *)parts->errands[index].cells.data + slot * parts->widths[index];
}

/* Those of the input, then one that takes the batch's cells, and then this one as a part. */
static json_t *steps_for(const struct batch *batch, uint32_t fragment, json_t *window)
{
    const struct reduction *reduction = batch->reading->reduction;
    json_auto_t *slice = shore_box_to_json(batch->region, batch->reading->axes);
    json_auto_t *step = fragment_step(reduction->step, fragment);

    int failed = !step || json_array_set(slice, 0, json_null());
    if (window)
        failed |= json_object_set(step, "window", window);
    if (batch->thresholds)
        failed |= json_object_set_new(step, "threshold", json_pack("{s:b}", "given", true));
    return failed ? NULL
                  : shore_steps_after(reduction->input,
                                      json_pack("[{s:s, s:O}, O]", "op", "subset", "slice", slice, step));
}

static shore_cells describe_thresholds(const struct batch *batch)
{
    uint32_t ndim = batch->reading->axes - 1;
    shore_cells cells = {SHORE_FLOAT64, MAX(ndim, 1) - 1, .rows = ndim ? batch->region[1].count : 1,
                         .data = batch->thresholds, .size = batch->inner * sizeof(double)};

    for (uint32_t axis = 0; axis < cells.ndim; axis++)
        cells.shape[axis] = batch->region[2 + axis].count;
    return cells;
}

static shore_status check_parts(const struct batch *batch, struct parts *parts, uint64_t least_width)
{
    for (size_t i = 0; i < parts->count; i++) {
        const shore_cells *cells = &parts->errands[i].cells;

        parts->widths[i] = cells->size / sizeof(double) / batch->slots;
        if (cells->datatype != SHORE_FLOAT64 || parts->widths[i] < least_width)
            return batch->reading->reduction->host->fail(SHORE_CHANGED, "the column was replaced meanwhile");
    }
    return SHORE_OK;
}

/* `window` is NULL for sums. */
static shore_status ask_fragments(const struct batch *batch, json_t *window, struct parts *parts)
{
    const struct reduction *reduction = batch->reading->reduction;
    const shore_spread *spread = reduction->input->spread;
    const shore_cells thresholds = describe_thresholds(batch);

    *parts = (struct parts){calloc(spread->fragments, sizeof *parts->errands), 0, json_array(),
                            calloc(spread->fragments, sizeof *parts->widths)};
    if (!parts->errands || !parts->widths)
        return fail_memory(reduction);
    for (uint32_t fragment = 0; fragment < spread->fragments; fragment++) {
        if (reduction->rows[fragment]->count == 0)
            continue;
        if (json_array_append_new(parts->steps, steps_for(batch, fragment, window)) != 0)
            return fail_memory(reduction);
        parts->errands[parts->count] = (shore_errand){fragment, json_array_get(parts->steps, parts->count),
                                                      .region = reduction->grouped ? &batch->groups : NULL, .axes = 1,
                                                      .given = batch->thresholds ? &thresholds : NULL};
        parts->count++;
    }

    shore_status status = spread->send(spread, parts->errands, parts->count);
    return status == SHORE_OK
               ? check_parts(batch, parts, window ? 2 : (uint64_t)__builtin_popcount(fields_sent(reduction)))
               : status;
}

static shore_status merge_sums(const struct batch *batch)
{
    const struct reduction *reduction = batch->reading->reduction;
    AUTO_PARTS parts = {0};
    AUTO_TALLY tally;

    shore_status status = tally_begin(&tally, reduction->fields, batch->slots) ? ask_fragments(batch, NULL, &parts)
                                                                               : fail_memory(reduction);
    for (size_t i = 0; status == SHORE_OK && i < parts.count; i++) {
        for (size_t slot = 0; slot < batch->slots; slot++) {
            const double *sent = part_of(&parts, i, slot);
            struct sums sums = sums_of_nothing();

            for (int field = 0; field < FIELDS; field++)
                sums.of[field] = fields_sent(reduction) & FIELD_BIT(field) ? *sent++ : sums.of[field];
            tally_merge(&tally, slot, &sums);
        }
    }
    if (status == SHORE_OK)
        batch_answer_all(batch, &tally);
    return status;
}

/* False if a value that some fragment has left out may lie on the wrong side of the percentile. */
static bool find_in_windows(const struct parts *parts, size_t slot, double start, double quantile, double *room,
                            double *percentile)
{
    double floor = -INFINITY;
    double ceiling = INFINITY;
    size_t all = 0;
    size_t below = 0;
    size_t count = 0;

    for (size_t i = 0; i < parts->count; i++) {
        const double *window = part_of(parts, i, slot);
        size_t own = (size_t)*window++;
        size_t first = (size_t)(start * (double)own);
        size_t taken = MIN(parts->widths[i] - 1, own - first);

        floor = first > 0 ? MAX(floor, window[0]) : floor;
        ceiling = first + taken < own ? MIN(ceiling, window[taken - 1]) : ceiling;
        memcpy(room + count, window, taken * sizeof *room);
        all += own;
        below += first;
        count += taken;
    }
    *percentile = NAN;
    if (all == 0)
        return true;

    struct position position = position_of(quantile, all);
    size_t ranks[] = {position.ranks[0] - below, position.ranks[1] - below};
    if (position.ranks[0] < below || ranks[1] >= count)
        return false;
    ranks_select(room, count, ranks, 2);
    *percentile = position_interpolate(&position, room[ranks[0]], room[ranks[1]]);
    return room[ranks[0]] >= floor && room[ranks[1]] <= ceiling;
}

static shore_status try_windows(const struct batch *batch, double margin, bool *found)
{
    const struct reduction *reduction = batch->reading->reduction;
    double quantile = reduction->statistics->quantile;
    double start = MAX(quantile - margin, 0);
    json_auto_t *window = json_pack("[f, f]", start, MIN(quantile + margin, 1));
    AUTO_PARTS parts = {0};
    size_t width = 1;

    shore_status status = window ? ask_fragments(batch, window, &parts) : fail_memory(reduction);
    for (size_t i = 0; i < parts.count; i++)
        width += parts.widths[i];
    SHORE_AUTO_FREE double *room = malloc(width * sizeof *room);
    if (status != SHORE_OK || !room)
        return status == SHORE_OK ? fail_memory(reduction) : status;

    *found = true;
    for (size_t slot = 0; *found && slot < batch->slots; slot++) {
        double percentile = NAN;

        *found = find_in_windows(&parts, slot, start, quantile, room, &percentile);
        batch_answer(batch, slot, &percentile);
    }
    return *found || margin < 1 ? SHORE_OK : reduction->host->fail(SHORE_CHANGED, "the column was replaced meanwhile");
}

static shore_status merge_windows(const struct batch *batch)
{
    const struct reduction *reduction = batch->reading->reduction;
    double quantile = reduction->statistics->quantile;
    double own_rows = 1 + (double)groups_longest(&reduction->groups) / reduction->input->spread->fragments;
    double margin = LEAST_MARGIN + STANDARD_ERRORS * sqrt(quantile * (1 - quantile) / own_rows);
    shore_status status = SHORE_OK;

    for (bool found = false; status == SHORE_OK && !found;) {
        status = try_windows(batch, margin, &found);
        margin *= WIDENING;
    }
    return status;
}

static shore_status merge_batches(const struct reading *reading, uint64_t slot_width,
                                  shore_status (*merge)(const struct batch *))
{
    uint64_t slots = MIN(LARGEST_ANSWERS / sizeof(double) / slot_width, MOST_SLOTS);
    struct batching batching = batching_plan(reading, slots, slots);
    shore_status status = SHORE_OK;

    for (size_t index = 0; status == SHORE_OK && index < batching.count; index++) {
        AUTO_BATCH batch;

        status = batch_begin(&batching, index, &batch);
        if (status == SHORE_OK)
            status = merge(&batch);
        if (status == SHORE_OK)
            batch_deliver(&batch);
    }
    return status;
}

shore_status reduce_fragment_sums(const struct reading *reading)
{
    return merge_batches(reading, (uint64_t)reading->reduction->input->spread->fragments * FIELDS, merge_sums);
}

shore_status reduce_fragment_windows(const struct reading *reading)
{
    const struct reduction *reduction = reading->reduction;

    return merge_batches(
        reading, groups_longest(&reduction->groups) + 3 * (uint64_t)reduction->input->spread->fragments, merge_windows);
}
