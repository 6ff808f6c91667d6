/* The source that a reduction makes. A worker keeps the totals of a block to itself, and those are combined at its
 * daemon. Each fragment of a partitioned object gets an errand, so only its totals cross the network. */
#include "reduction.h"

#include <math.h>

#include "../common/fragment.h"
#include "sweep.h"

struct reduction {
    shore_source source; /* first */
    struct application *application;
    int64_t combination;
    size_t count;
    double divisor;

    /* The rows that are reduced here, or the errands that are sent instead. */
    shore_run *runs;
    size_t run_count;
    shore_errand *errands;
    size_t errand_count;

    pthread_mutex_t computing;
    bool computed;
    pthread_mutex_t combining;
    double *totals;
};

static void combine(struct reduction *reduction, const double *part)
{
    double *totals = reduction->totals;
    SHORE_LOCKED(&reduction->combining);

    for (size_t i = 0; i < reduction->count; i++) {
        if (reduction->combination == SHORE_MIN)
            totals[i] = fmin(totals[i], part[i]);
        else
            totals[i] = reduction->combination == SHORE_MAX ? fmax(totals[i], part[i]) : totals[i] + part[i];
    }
}

static void combine_block(void *context, const shore_range *wanted, const shore_range *box, const void *result)
{
    (void)wanted;
    (void)box;
    combine(context, result);
}

static shore_status reduce_run(void *context, size_t index)
{
    struct reduction *reduction = context;
    struct application *application = reduction->application;
    shore_range region[SHORE_COLUMN_AXES];

    shore_whole_region(application->input, region);
    region[0] = shore_range_of(reduction->runs[index]);
    if (shore_box_elements(region, application->axes) == 0)
        return SHORE_OK;
    return sweep_region(application, region, combine_block, reduction);
}

static shore_status reduce_at_fragments(struct reduction *reduction)
{
    const shore_spread *spread = reduction->application->input->spread;

    shore_status status = spread->send(spread, reduction->errands, reduction->errand_count);
    for (size_t i = 0; i < reduction->errand_count; i++) {
        shore_cells *part = &reduction->errands[i].cells;

        if (status == SHORE_OK && (part->datatype != SHORE_FLOAT64 || part->size != reduction->count * sizeof(double)))
            status = reduction->application->host->fail(SHORE_MISMATCH, "the daemons have different functions \"%s\"",
                                                        reduction->application->function->name);
        if (status == SHORE_OK)
            combine(reduction, part->data);
        free(part->data);
        *part = (shore_cells){0};
    }
    return status;
}

static shore_status compute(struct reduction *reduction)
{
    const shore_core *core = reduction->application->core;
    double start = reduction->combination == SHORE_MIN ? INFINITY : 0;
    SHORE_LOCKED(&reduction->computing);

    if (reduction->computed)
        return SHORE_OK;
    for (size_t i = 0; i < reduction->count; i++)
        reduction->totals[i] = reduction->combination == SHORE_MAX ? -INFINITY : start;

    shore_status status = reduction->errands ? reduce_at_fragments(reduction)
                                             : core->share(core, reduction->run_count, reduce_run, reduction);
    for (size_t i = 0; i < reduction->count; i++)
        reduction->totals[i] /= reduction->divisor;
    reduction->computed = status == SHORE_OK;
    return status;
}

static shore_status read_totals(const shore_source *source, const shore_range *region, shore_cells *cells)
{
    struct reduction *reduction = (struct reduction *)source;
    shore_range wanted = region[source->layout.ndim];

    shore_status status = compute(reduction);
    for (uint64_t i = 0; status == SHORE_OK && i < wanted.count; i++)
        memcpy((double *)cells->data + i, &reduction->totals[wanted.start + i * wanted.step], sizeof(double));
    return status;
}

static shore_status add_run(shore_task *task, struct reduction *reduction, shore_run run)
{
    reduction->runs = task->host->grow(task->arena, reduction->runs, reduction->run_count, sizeof run);
    if (!reduction->runs)
        return SHORE_NO_MEMORY;
    reduction->runs[reduction->run_count++] = run;
    return SHORE_OK;
}

static shore_status plan_part(shore_task *task, json_t *step, struct reduction *reduction)
{
    const shore_row_set *rows = NULL;

    shore_status status = fragment_find_rows(task, step, reduction->application->input, &rows);
    for (uint64_t done = 0; status == SHORE_OK && done < rows->count;) {
        shore_run run = fragment_next_run(rows, done);

        status = add_run(task, reduction, run);
        done += run.rows;
    }
    return status;
}

static shore_status plan_errands(shore_task *task, json_t *step, struct reduction *reduction)
{
    const shore_source *input = reduction->application->input;

    reduction->errands = task->host->allocate(task->arena, input->spread->fragments * sizeof *reduction->errands);
    shore_status status = reduction->errands ? SHORE_OK : SHORE_NO_MEMORY;
    for (uint32_t fragment = 0; status == SHORE_OK && fragment < input->spread->fragments; fragment++) {
        const shore_row_set *rows;

        status = task->core->rows_in_fragment(task, input, fragment, &rows);
        if (status == SHORE_OK && rows->count > 0)
            status = fragment_errand(task, step, input, fragment, &reduction->errands[reduction->errand_count++]);
    }
    return status;
}

shore_status reduction_open(shore_task *task, json_t *step, struct application *application, shore_source **output)
{
    const shore_stencil_signature *signature = &application->function->signature;
    const shore_source *input = application->input;
    bool is_part = fragment_is_named(step);
    size_t count = (size_t)signature->totals;
    shore_range whole[SHORE_COLUMN_AXES];

    struct reduction *reduction = task->host->allocate(task->arena, sizeof *reduction);
    double *totals = task->host->allocate(task->arena, count * sizeof *totals);
    if (!reduction || !totals)
        return SHORE_NO_MEMORY;

    shore_whole_region(input, whole);
    *reduction = (struct reduction){
        .source = {read_totals,
                   {SHORE_FLOAT64, count > 1, {count > 1 ? count : 0}},
                   1,
                   sizeof *totals,
                   {1, count},
                   .serial = application->serial,
                   .parallel = true,
                   .labels.origin = input->labels.origin},
        .application = application,
        .combination = signature->combination,
        .count = count,
        .divisor =
            signature->combination == SHORE_MEAN && !is_part ? (double)shore_box_elements(whole, application->axes) : 1,
        .computing = PTHREAD_MUTEX_INITIALIZER,
        .combining = PTHREAD_MUTEX_INITIALIZER,
        .totals = totals,
    };
    *output = &reduction->source;

    if (is_part)
        return plan_part(task, step, reduction);
    return input->spread ? plan_errands(task, step, reduction) : add_run(task, reduction, (shore_run){0, input->rows});
}
