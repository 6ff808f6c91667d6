/* The step `reduce` as a source, and a read of it, which is done in batches.
 *
 * Here regions have the axes of the input, with groups in the place of the reduced one, and without that of the
 * statistics. Those of one cell and group count as one element. */
#ifndef SHORE_PROCESSOR_REDUCE_REDUCTION_H
#define SHORE_PROCESSOR_REDUCE_REDUCTION_H

#include "../common/numbers.h"
#include "functions.h"
#include "groups.h"

struct reading;

typedef shore_status reduction_method(const struct reading *reading);

/* What a result has for each cell and group. The last two are a fragment's part, for its owner to merge. */
enum product {
    PRODUCT_STATISTICS,
    PRODUCT_FIELDS, /* those of `fields`, but the threshold */
    PRODUCT_WINDOW  /* the count of the values, and then in order those from a quantile on, and NaN after the last */
};

struct reduction {
    shore_source source; /* first */
    const shore_host *host;
    const shore_core *core;
    json_t *step;
    reduction_method *method;
    unsigned cores;

    const shore_source *input; /* of float32 or float64, with NaN for what is missing */
    uint32_t axis;
    bool grouped;
    struct groups groups;

    struct statistic statistics[MOST_STATISTICS];
    size_t statistic_count;
    unsigned fields; /* that they need */
    double threshold;
    const shore_source *thresholds; /* one for each cell, in the place of that; or NULL */

    enum product product;
    bool listed;      /* the result has a last axis for the outputs */
    uint64_t outputs; /* for each cell and group */
    double window_start;

    const shore_row_set **rows; /* of each fragment, if the work is done there */
};

struct reading {
    const struct reduction *reduction;
    uint32_t axes;
    shore_range region[SHORE_COLUMN_AXES];
    shore_range outputs;
    const double *thresholds; /* of the region's cells; or NULL */
    number *result;
};

/* Some cells and groups of a reading. Its slots, and its results, are in the order of outer, group and inner. */
struct batch {
    const struct reading *reading;
    shore_range region[SHORE_COLUMN_AXES];
    uint64_t outer; /* the cells on the axes before the reduced one */
    uint64_t inner;
    shore_range groups;
    size_t slots;
    double *thresholds; /* of its cells; or NULL */
    number *results;
};

#define AUTO_BATCH __attribute__((cleanup(batch_clear))) struct batch

/* How a reading is cut into batches. */
struct batching {
    const struct reading *reading;
    uint64_t most_cells;
    uint64_t most_groups;
    size_t cell_parts;
    size_t count;
};

/* A batch has about so many cells, and as many groups of them as make so many slots, but at least one. */
struct batching batching_plan(const struct reading *reading, uint64_t most_cells, uint64_t most_slots);

shore_status batch_begin(const struct batching *batching, size_t index, struct batch *batch);
void batch_clear(struct batch *batch);

/* Where a group is among the batch's, or -1. */
int64_t batch_find_group(const struct batch *batch, size_t group);

static inline size_t batch_slot(const struct batch *batch, uint64_t outer, uint64_t group, uint64_t inner)
{
    return (outer * batch->groups.count + group) * batch->inner + inner;
}

double batch_threshold(const struct batch *batch, size_t slot);

/* Sets the results of a slot, given all of the reduction's outputs. */
void batch_answer(const struct batch *batch, size_t slot, const double *outputs);

/* Sets all results from a tally of the slots. */
void batch_answer_all(const struct batch *batch, const struct tally *tally);

/* Copies its results to the reading's. */
void batch_deliver(const struct batch *batch);

/* The fields that a fragment sends. */
static inline unsigned fields_sent(const struct reduction *reduction)
{
    return reduction->fields & ~FIELD_BIT(FIELD_THRESHOLD);
}

static inline shore_status fail_memory(const struct reduction *reduction)
{
    reduction->host->fail(SHORE_NO_MEMORY, "out of memory");
    return SHORE_NO_MEMORY;
}

/* The methods: in one pass with running sums; with each series whole in memory; by merging fragments' sums; and by
 * merging the values near a percentile. */
reduction_method reduce_streaming;
reduction_method reduce_series;
reduction_method reduce_fragment_sums;
reduction_method reduce_fragment_windows;

#endif
