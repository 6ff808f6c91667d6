/* Reduces with each series whole in memory, as percentiles need. All threads read a batch, and then each takes strips
 * of a few cells, whose values it puts in a row for each cell, in order of group. */
#include <math.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "quantiles.h"
#include "ranks.h"
#include "reduction.h"

/* If the cells of one index lie together, a larger batch wastes less of the blocks that it reads. */
#define LARGEST_BATCH SHORE_MIB(192)
#define BATCH_PER_THREAD SHORE_MIB(4)
#define HUGE_PAGE SHORE_MIB(2)
#define LARGEST_STRIP SHORE_MIB(4)

enum {
    WIDEST_STRIP = 16, /* a cache line of float32 */
    JOBS_PER_THREAD = 8,
    PREFETCHED_ROWS = 16,
    MOST_SLOTS = 1 << 18
};

struct sorting {
    const struct batch *batch;
    struct stretch *stretches; /* of its groups, with places from the first of those */
    size_t stretch_count;
    uint64_t length; /* of them all */
    char *values;    /* outer x length x inner */
    double *times;   /* in order of group; or NULL */
    uint64_t strip_width;
    size_t strips; /* for each of `outer` */
    size_t jobs;
};

/* A thread's own. */
struct room {
    double *series;
    double *outputs;
    struct tally tally;
};

static void cut_window(const struct reduction *reduction, double *values, size_t count, double *outputs)
{
    size_t first = (size_t)(reduction->window_start * (double)count);
    size_t taken = MIN(reduction->outputs - 1, count - first);

    outputs[0] = (double)count;
    if (taken > 0) {
        ranks_select(values, count, (size_t[]){first, first + taken - 1}, 2);
        ranks_sort(memcpy(outputs + 1, values + first, taken * sizeof *values), taken);
    }
    for (size_t i = 1 + taken; i < reduction->outputs; i++)
        outputs[i] = NAN;
}

static void reduce_one(const struct batch *batch, size_t slot, double *values, size_t count, const double *times,
                       const struct room *room)
{
    const struct reduction *reduction = batch->reading->reduction;
    struct sums sums = sums_of_nothing();

    if (reduction->fields) {
        sums.of[FIELD_THRESHOLD] = batch_threshold(batch, slot);
        tally_set(&room->tally, 0, &sums);
        tally_add(&room->tally, 0, &(struct samples){values, true, count, 1, times});
        sums = tally_get(&room->tally, 0);
    }
    for (size_t i = 0; i < reduction->statistic_count; i++) {
        const struct function *function = reduction->statistics[i].function;
        room->outputs[i] = is_percentile(function) ? NAN : function_apply(function, &sums, values, count);
    }

    if (reduction->product == PRODUCT_WINDOW)
        cut_window(reduction, values, ranks_drop_missing(values, count), room->outputs);
    else
        quantiles_find(values, count, reduction->statistics, reduction->statistic_count, room->outputs);
    batch_answer(batch, slot, room->outputs);
}

static inline void transpose_as(bool wide, const struct sorting *sorting, const char *values, size_t width,
                                double *series)
{
    size_t stride = sorting->batch->inner * (wide ? sizeof(double) : sizeof(float));
    size_t length = sorting->length;

    for (const struct stretch *stretch = sorting->stretches; stretch < sorting->stretches + sorting->stretch_count;
         stretch++) {
        double *target = series + stretch->place;
        size_t rows = stretch->count;

        for (size_t row = 0; row < rows; row++, values += stride) {
            __builtin_prefetch(values + MIN(PREFETCHED_ROWS, rows - row - 1) * stride);
            for (size_t cell = 0; cell < width; cell++)
                target[cell * length + row] = wide ? ((const double *)values)[cell] : ((const float *)values)[cell];
        }
    }
}

static void reduce_strip(const struct sorting *sorting, size_t index, const struct room *room)
{
    const struct batch *batch = sorting->batch;
    const struct reduction *reduction = batch->reading->reduction;
    size_t size = reduction->input->element_size;
    uint64_t outer = index / sorting->strips;
    uint64_t first = index % sorting->strips * sorting->strip_width;
    uint64_t width = MIN(batch->inner - first, sorting->strip_width);
    const char *values = sorting->values + (outer * sorting->length * batch->inner + first) * size;
    const uint64_t *places = reduction->groups.places;

    if (size == sizeof(double))
        transpose_as(true, sorting, values, width, room->series);
    else
        transpose_as(false, sorting, values, width, room->series);

    for (uint64_t cell = 0; cell < width; cell++) {
        for (uint64_t position = 0; position < batch->groups.count; position++) {
            size_t group = batch->groups.start + position * batch->groups.step;
            uint64_t place = places[group] - places[batch->groups.start];

            reduce_one(batch, batch_slot(batch, outer, position, first + cell),
                       room->series + cell * sorting->length + place, places[group + 1] - places[group],
                       sorting->times ? sorting->times + place : NULL, room);
        }
    }
}

static shore_status reduce_strips(void *context, size_t job)
{
    const struct sorting *sorting = context;
    const struct reduction *reduction = sorting->batch->reading->reduction;
    size_t all = sorting->batch->outer * sorting->strips;
    SHORE_AUTO_FREE double *series = malloc((sorting->strip_width * sorting->length + 1) * sizeof *series);
    SHORE_AUTO_FREE double *outputs = malloc(reduction->outputs * sizeof *outputs);
    AUTO_TALLY tally;

    if (!tally_begin(&tally, reduction->fields, 1) || !series || !outputs)
        return fail_memory(reduction);
    for (size_t index = all * job / sorting->jobs; index < all * (job + 1) / sorting->jobs; index++)
        reduce_strip(sorting, index, &(struct room){series, outputs, tally});
    return SHORE_OK;
}

static shore_status list_stretches(struct sorting *sorting)
{
    const struct reduction *reduction = sorting->batch->reading->reduction;
    const struct groups *groups = &reduction->groups;
    size_t first = sorting->batch->groups.start;
    size_t end = first + (sorting->batch->groups.count - 1) * sorting->batch->groups.step + 1;
    bool timed = tally_fields_for(reduction->fields) & FIELD_BIT(FIELD_TIME1);

    sorting->length = groups->places[end] - groups->places[first];
    sorting->stretches = malloc((MIN(groups->stretch_count, sorting->length) + 1) * sizeof *sorting->stretches);
    sorting->times = timed ? malloc((sorting->length + 1) * sizeof *sorting->times) : NULL;
    if (!sorting->stretches || (timed && !sorting->times))
        return fail_memory(reduction);

    for (size_t i = 0; i < groups->stretch_count; i++) {
        struct stretch stretch = groups->stretches[i];

        if (stretch.group < first || stretch.group >= end)
            continue;
        stretch.place -= groups->places[first];
        sorting->stretches[sorting->stretch_count++] = stretch;
        if (timed)
            groups_list_times(groups, &stretch, sorting->times + stretch.place);
    }
    return SHORE_OK;
}

/* Reads indices of the input, which come after `done` others in the batch. */
static shore_status load_span(const struct sorting *sorting, shore_run span, uint64_t done)
{
    const struct batch *batch = sorting->batch;
    const struct reduction *reduction = batch->reading->reduction;
    size_t row_size = batch->inner * reduction->input->element_size;
    bool in_place = batch->outer == 1 || span.rows == sorting->length;
    shore_cells cells = {.data = in_place ? sorting->values + done * row_size : NULL,
                         .capacity = in_place ? batch->outer * span.rows * row_size : 0};
    shore_range region[SHORE_COLUMN_AXES];

    memcpy(region, batch->region, sizeof region);
    region[reduction->axis] = shore_range_of(span);
    shore_status status = reduction->core->fetch(reduction->core, reduction->input, region, &cells);
    if (status != SHORE_OK || in_place)
        return status;

    for (uint64_t outer = 0; outer < batch->outer; outer++)
        memcpy(sorting->values + (outer * sorting->length + done) * row_size,
               (char *)cells.data + outer * span.rows * row_size, span.rows * row_size);
    free(cells.data);
    return SHORE_OK;
}

static shore_status load(const struct sorting *sorting)
{
    const struct stretch *end = sorting->stretches + sorting->stretch_count;
    shore_status status = SHORE_OK;
    uint64_t done = 0;

    for (const struct stretch *stretch = sorting->stretches; status == SHORE_OK && stretch < end;) {
        shore_run span = {stretch->first};

        for (; stretch < end && stretch->first == span.row + span.rows; stretch++)
            span.rows += stretch->count;
        status = load_span(sorting, span, done);
        done += span.rows;
    }
    return status;
}

static shore_status reduce_batch(const struct batching *batching, size_t index, char *values)
{
    const struct reduction *reduction = batching->reading->reduction;
    const shore_core *core = reduction->core;
    AUTO_BATCH batch;
    struct sorting sorting = {&batch};

    sorting.values = values;
    shore_status status = batch_begin(batching, index, &batch);
    if (status == SHORE_OK)
        status = list_stretches(&sorting);
    if (status == SHORE_OK)
        status = load(&sorting);
    if (status == SHORE_OK) {
        sorting.strip_width =
            MAX(MIN(MIN(batch.inner, WIDEST_STRIP), LARGEST_STRIP / sizeof(double) / (sorting.length + 1)), 1);
        sorting.strips = howmany(batch.inner, sorting.strip_width);
        sorting.jobs = MIN(batch.outer * sorting.strips, (size_t)JOBS_PER_THREAD * core->width(core));
        status = core->share(core, sorting.jobs, reduce_strips, &sorting);
    }
    if (status == SHORE_OK)
        batch_deliver(&batch);
    free(sorting.stretches);
    free(sorting.times);
    return status;
}

/* Within a step of another reading, each thread has one of these, and so a share of the memory. */
static uint64_t count_most_cells(const struct reading *reading, uint64_t series_size)
{
    const struct reduction *reduction = reading->reduction;
    uint64_t width = reduction->core->width(reduction->core);
    uint64_t together = shore_box_elements(reading->region + reduction->axis + 1, reading->axes - reduction->axis - 1);
    uint64_t largest = MAX(LARGEST_BATCH * width / reduction->cores, BATCH_PER_THREAD * width);

    for (uint32_t axis = 0; axis < reduction->axis; axis++)
        together *= MIN(MAX(reduction->input->grain[axis], 1), reading->region[axis].count);
    return MAX(MIN(MAX(together, BATCH_PER_THREAD * width / series_size), largest / series_size), 1);
}

shore_status reduce_series(const struct reading *reading)
{
    const struct reduction *reduction = reading->reduction;
    uint64_t series_size = MAX(reduction->groups.places[reduction->groups.count], 1) * reduction->input->element_size;
    uint64_t all_cells = shore_box_elements(reading->region, reading->axes) / reading->region[reduction->axis].count;
    uint64_t cells = MIN(MIN(count_most_cells(reading, series_size), all_cells), MOST_SLOTS);
    struct batching batching = batching_plan(reading, cells, MOST_SLOTS);
    uint64_t size = cells * series_size;

    /* A strip touches a page for each index. */
    SHORE_AUTO_FREE char *values =
        size >= 4 * HUGE_PAGE ? aligned_alloc(HUGE_PAGE, roundup(size, HUGE_PAGE)) : malloc(size);
    if (values && size >= 4 * HUGE_PAGE)
        madvise(values, size, MADV_HUGEPAGE);

    shore_status status = values ? SHORE_OK : fail_memory(reduction);
    for (size_t index = 0; status == SHORE_OK && index < batching.count; index++)
        status = reduce_batch(&batching, index, values);
    return status;
}
