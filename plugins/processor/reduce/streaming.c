/* Reduces in one pass, with running sums. The input is read a chunk at a time, which stays in a cache until it is
 * added. Threads take batches of their own or, if those are few, a slice each of the reduced axis. */
#include <sys/param.h>

#include "reduction.h"

/* A read checks whole blocks, so the cells that a batch has of one row should lie in many. */
#define MOST_CELLS 65536
#define MOST_SLOTS (2 * MOST_CELLS)
#define CHUNK_SIZE SHORE_KIB(512)
#define LARGEST_CHUNK SHORE_MIB(32)

enum {
    FEWEST_ROWS = 8,
    BATCHES_PER_THREAD = 4
};

struct slicing {
    const struct batch *batch;
    shore_run span; /* of the indices that are in the batch's groups */
    uint64_t chunk_rows;
    size_t count;
    struct tally *tallies;
};

struct chunk {
    shore_range region[SHORE_COLUMN_AXES];
    void *values;
    double *times;
};

static shore_run find_span(const struct batch *batch)
{
    const struct groups *groups = &batch->reading->reduction->groups;
    shore_run span = {0};

    for (const struct stretch *stretch = groups->stretches; stretch < groups->stretches + groups->stretch_count;
         stretch++) {
        if (batch_find_group(batch, stretch->group) < 0)
            continue;
        span.row = span.rows ? span.row : stretch->first;
        span.rows = stretch->first + stretch->count - span.row;
    }
    return span;
}

/* The next indices of the batch's that follow each other, from `first` on and below `end`. There may be none. */
static shore_range find_chunk(const struct slicing *slicing, uint64_t first, uint64_t end)
{
    const struct groups *groups = &slicing->batch->reading->reduction->groups;
    const struct stretch *last = groups->stretches + groups->stretch_count;
    const struct stretch *stretch = groups_seek(groups, first);

    while (stretch < last && stretch->first < end && batch_find_group(slicing->batch, stretch->group) < 0)
        stretch++;
    first = stretch < last ? MIN(MAX(first, stretch->first), end) : end;
    end = MIN(end, first - first % slicing->chunk_rows + slicing->chunk_rows);

    uint64_t reach = first;
    for (; reach < end && stretch < last && stretch->first <= reach &&
           batch_find_group(slicing->batch, stretch->group) >= 0;
         stretch++)
        reach = stretch->first + stretch->count;
    return (shore_range){first, MIN(reach, end) - first, 1};
}

static void add_chunk(const struct batch *batch, const struct chunk *chunk, const struct tally *tally)
{
    const struct reduction *reduction = batch->reading->reduction;
    shore_range rows = chunk->region[reduction->axis];
    size_t size = reduction->input->element_size;
    const struct stretch *whole = groups_seek(&reduction->groups, rows.start);

    for (uint64_t done = 0; done < rows.count; whole++) {
        struct stretch stretch = {rows.start + done, MIN(whole->first + whole->count - rows.start, rows.count) - done,
                                  whole->group};
        uint64_t group = (uint64_t)batch_find_group(batch, stretch.group);

        if (chunk->times)
            groups_list_times(&reduction->groups, &stretch, chunk->times);
        for (uint64_t outer = 0; outer < batch->outer; outer++) {
            const char *values = (const char *)chunk->values + (outer * rows.count + done) * batch->inner * size;
            tally_add(tally, batch_slot(batch, outer, group, 0),
                      &(struct samples){values, size == sizeof(double), stretch.count, batch->inner, chunk->times});
        }
        done += stretch.count;
    }
}

static shore_status add_slice(void *context, size_t index)
{
    const struct slicing *slicing = context;
    const struct batch *batch = slicing->batch;
    const struct reduction *reduction = batch->reading->reduction;
    struct tally *tally = &slicing->tallies[index];
    uint64_t length = roundup(howmany(slicing->span.rows, slicing->count), slicing->chunk_rows);
    uint64_t end = slicing->span.row + MIN((index + 1) * length, slicing->span.rows);
    uint64_t room = MAX(MIN(slicing->chunk_rows, slicing->span.rows), 1);

    if (!tally_begin(tally, reduction->fields, batch->slots))
        return fail_memory(reduction);
    for (size_t slot = 0; tally->fields[FIELD_THRESHOLD] && slot < batch->slots; slot++)
        tally->fields[FIELD_THRESHOLD][slot] = batch_threshold(batch, slot);

    SHORE_AUTO_FREE void *values = aligned_alloc(
        CACHE_LINE, roundup(batch->outer * room * batch->inner * reduction->input->element_size, CACHE_LINE));
    SHORE_AUTO_FREE double *times = tally->fields[FIELD_TIME1] ? malloc(room * sizeof *times) : NULL;
    struct chunk chunk = {.values = values, times};
    shore_range *rows = &chunk.region[reduction->axis];
    if (!values || (tally->fields[FIELD_TIME1] && !times))
        return fail_memory(reduction);

    memcpy(chunk.region, batch->region, sizeof chunk.region);
    for (*rows = find_chunk(slicing, slicing->span.row + index * length, end); rows->count > 0;
         *rows = find_chunk(slicing, rows->start + rows->count, end)) {
        shore_status status = shore_read_region(reduction->input, chunk.region, values);
        if (status != SHORE_OK)
            return status;
        add_chunk(batch, &chunk, tally);
    }
    return SHORE_OK;
}

static uint64_t choose_chunk_rows(const struct batch *batch)
{
    const struct reduction *reduction = batch->reading->reduction;
    uint64_t row_size = batch->outer * batch->inner * reduction->input->element_size;
    uint64_t rows = roundup(MAX(CHUNK_SIZE / row_size, 1), FEWEST_ROWS);

    return MAX(MIN(roundup(rows, MAX(reduction->input->grain[reduction->axis], 1)), LARGEST_CHUNK / row_size), rows);
}

static shore_status reduce_batch(const struct batching *batching, size_t index, size_t slices)
{
    const struct reduction *reduction = batching->reading->reduction;
    AUTO_BATCH batch;

    shore_status status = batch_begin(batching, index, &batch);
    SHORE_AUTO_FREE struct tally *tallies = calloc(slices, sizeof *tallies);
    if (status != SHORE_OK || !tallies)
        return fail_memory(reduction);

    struct slicing slicing = {&batch, find_span(&batch), choose_chunk_rows(&batch), .tallies = tallies};
    slicing.count = MAX(MIN(slices, slicing.span.rows / slicing.chunk_rows), 1);
    status = reduction->core->share(reduction->core, slicing.count, add_slice, &slicing);
    for (size_t slice = 1; slice < slicing.count; slice++) {
        for (size_t slot = 0; status == SHORE_OK && slot < batch.slots; slot++) {
            struct sums sums = tally_get(&tallies[slice], slot);
            tally_merge(tallies, slot, &sums);
        }
        tally_clear(&tallies[slice]);
    }
    if (status == SHORE_OK) {
        batch_answer_all(&batch, tallies);
        batch_deliver(&batch);
    }
    tally_clear(tallies);
    return status;
}

static shore_status reduce_own_batch(void *batching, size_t index)
{
    return reduce_batch(batching, index, 1);
}

/* A batch has several cells of the outer axes only if their whole series make one chunk, or one grain. */
static uint64_t count_most_cells(const struct reading *reading)
{
    const shore_source *input = reading->reduction->input;
    uint32_t reduced = reading->reduction->axis;
    uint64_t length = MAX(shore_axis_length(input, reduced), 1);
    uint64_t cells = shore_box_elements(reading->region + reduced + 1, reading->axes - reduced - 1);

    for (uint32_t axis = 0; axis < reduced; axis++)
        cells *= MIN(MAX(input->grain[axis], 1), reading->region[axis].count);
    cells = MIN(MAX(cells, CHUNK_SIZE / input->element_size / length), MOST_CELLS);
    return MIN(cells, LARGEST_CHUNK / input->element_size / MIN(MAX(input->grain[reduced], 1), length));
}

shore_status reduce_streaming(const struct reading *reading)
{
    const shore_core *core = reading->reduction->core;
    struct batching batching = batching_plan(reading, count_most_cells(reading), MOST_SLOTS);
    size_t width = core->width(core);
    shore_status status = SHORE_OK;

    if (batching.count >= BATCHES_PER_THREAD * width)
        return core->share(core, batching.count, reduce_own_batch, &batching);
    for (size_t index = 0; status == SHORE_OK && index < batching.count; index++)
        status = reduce_batch(&batching, index, width);
    return status;
}
