/* Cuts a read of a reduction into batches, and collects their results. */
#include <sys/param.h>

#include "reduction.h"

static void region_of_cells(const struct reading *reading, const shore_range *region, shore_range *cells)
{
    memcpy(cells, region, reading->axes * sizeof *cells);
    cells[reading->reduction->axis] = (shore_range){0, 1, 1};
}

static size_t cut_cells(const struct batching *batching, size_t index, shore_range *positions)
{
    const struct reading *reading = batching->reading;
    const struct reduction *reduction = reading->reduction;
    shore_range cells[SHORE_COLUMN_AXES];
    uint64_t grain[SHORE_COLUMN_AXES];
    uint64_t least = 1;

    region_of_cells(reading, reading->region, cells);
    for (uint32_t axis = 0; axis < reading->axes; axis++) {
        grain[axis] = MIN(MAX(reduction->input->grain[axis], 1), cells[axis].count);
        least *= grain[axis];
    }
    return reduction->core->cut(cells, reading->axes, least <= batching->most_cells ? grain : NULL,
                                batching->most_cells, index, positions);
}

struct batching batching_plan(const struct reading *reading, uint64_t most_cells, uint64_t most_slots)
{
    struct batching batching = {reading, MAX(most_cells, 1)};
    shore_range first[SHORE_COLUMN_AXES];

    batching.cell_parts = cut_cells(&batching, 0, first);
    batching.most_groups = MAX(most_slots / shore_box_elements(first, reading->axes), 1);
    batching.count =
        batching.cell_parts * howmany(reading->region[reading->reduction->axis].count, batching.most_groups);
    return batching;
}

shore_status batch_begin(const struct batching *batching, size_t index, struct batch *batch)
{
    const struct reading *reading = batching->reading;
    const struct reduction *reduction = reading->reduction;
    uint32_t reduced = reduction->axis;
    uint64_t first_group = index / batching->cell_parts * batching->most_groups;
    shore_range *region = batch->region;

    *batch = (struct batch){reading};
    cut_cells(batching, index % batching->cell_parts, region);
    region[reduced] =
        (shore_range){first_group, MIN(reading->region[reduced].count - first_group, batching->most_groups)};
    for (uint32_t axis = 0; axis < reading->axes; axis++) {
        shore_range whole = reading->region[axis];
        region[axis] = (shore_range){whole.start + region[axis].start * whole.step, region[axis].count, whole.step};
    }
    batch->outer = shore_box_elements(region, reduced);
    batch->groups = region[reduced];
    batch->inner = shore_box_elements(region + reduced + 1, reading->axes - reduced - 1);
    batch->slots = batch->outer * batch->groups.count * batch->inner;

    batch->results = malloc(batch->slots * reading->outputs.count * sizeof *batch->results);
    batch->thresholds = reading->thresholds ? malloc(batch->outer * batch->inner * sizeof *batch->thresholds) : NULL;
    if (!batch->results || (reading->thresholds && !batch->thresholds))
        return fail_memory(reduction);

    shore_range all[SHORE_COLUMN_AXES];
    shore_range own[SHORE_COLUMN_AXES];
    region_of_cells(reading, reading->region, all);
    region_of_cells(reading, region, own);
    if (batch->thresholds)
        reduction->core->copy_part(reading->axes, sizeof(double), own, all, reading->thresholds, own,
                                   batch->thresholds);
    return SHORE_OK;
}

void batch_clear(struct batch *batch)
{
    free(batch->thresholds);
    free(batch->results);
}

int64_t batch_find_group(const struct batch *batch, size_t group)
{
    shore_range groups = batch->groups;
    uint64_t position = (group - groups.start) / groups.step;

    return group >= groups.start && position < groups.count && groups.start + position * groups.step == group
               ? (int64_t)position
               : -1;
}

double batch_threshold(const struct batch *batch, size_t slot)
{
    if (!batch->thresholds)
        return batch->reading->reduction->threshold;
    return batch->thresholds[slot / (batch->groups.count * batch->inner) * batch->inner + slot % batch->inner];
}

void batch_answer(const struct batch *batch, size_t slot, const double *outputs)
{
    shore_range wanted = batch->reading->outputs;
    bool whole = batch->reading->reduction->source.layout.datatype == SHORE_INT64;

    for (uint64_t i = 0; i < wanted.count; i++) {
        double value = outputs[wanted.start + i * wanted.step];
        batch->results[slot * wanted.count + i] = whole ? (number){.whole = (int64_t)value} : (number){.real = value};
    }
}

void batch_answer_all(const struct batch *batch, const struct tally *tally)
{
    const struct reduction *reduction = batch->reading->reduction;
    double outputs[MOST_STATISTICS];

    for (size_t slot = 0; slot < batch->slots; slot++) {
        struct sums sums = tally_get(tally, slot);
        size_t count = 0;

        for (int field = 0; reduction->product == PRODUCT_FIELDS && field < FIELDS; field++) {
            if (fields_sent(reduction) & FIELD_BIT(field))
                outputs[count++] = sums.of[field];
        }
        for (; count < reduction->outputs; count++)
            outputs[count] = function_apply(reduction->statistics[count].function, &sums, NULL, 0);
        batch_answer(batch, slot, outputs);
    }
}

void batch_deliver(const struct batch *batch)
{
    const struct reading *reading = batch->reading;

    reading->reduction->core->copy_part(reading->axes, reading->outputs.count * sizeof(number), batch->region,
                                        batch->region, batch->results, reading->region, reading->result);
}
