/* The step `stare_time`: the temporal index of each CF time, or of each date in text. */
#include <math.h>
#include <sys/param.h>

#include "../common/step.h"
#include "../common/timescale.h"
#include "../common/values.h"
#include "../stare/indices.h"
#include "../stare/library/temporal.h"

/* In milliseconds. No index reaches so far, and an int64 still holds it. */
#define FURTHEST 1e18

enum {
    LONGEST_DATE = 63
};

struct indexer {
    shore_source source; /* first */
    const shore_host *host;
    const shore_source *input;
    struct timescale scale;
    int forward;
    int reverse;
};

static int64_t milliseconds_of(const struct timescale *scale, double time)
{
    double seconds = time * scale->unit + scale->first_seconds + (double)scale->first_day * SECONDS_PER_DAY;

    return isfinite(time) ? llround(fmax(fmin(seconds * 1000, FURTHEST), -FURTHEST)) : INT64_MIN;
}

static shore_status read_times(const shore_source *source, const shore_range *region, shore_cells *cells)
{
    const struct indexer *indexer = (const struct indexer *)source;
    size_t count = cells->size / source->element_size;
    SHORE_AUTO_FREE double *times = malloc(count * sizeof *times);
    int64_t *indices = cells->data;

    if (!times)
        return indexer->host->fail(SHORE_NO_MEMORY, "out of memory");
    shore_status status = values_read(indexer->input, region, times);
    if (status != SHORE_OK)
        return status;

    for (size_t i = 0; i < count; i++)
        indices[i] = milliseconds_of(&indexer->scale, times[i]);
    const char *fault = shore_stare_time(indices, count, indexer->forward, indexer->reverse, indices);
    return fault ? indexer->host->fail(SHORE_INVALID, "the step \"stare_time\": %s", fault) : SHORE_OK;
}

static shore_status index_date(const struct indexer *indexer, const shore_cells *texts, size_t i, int64_t *index)
{
    uint64_t length = texts->offsets[i + 1] - texts->offsets[i];
    char date[LONGEST_DATE + 1] = "";

    *index = SHORE_STARE_MISSING;
    if (length == 0)
        return SHORE_OK;
    memcpy(date, (const char *)texts->data + texts->offsets[i], MIN(length, LONGEST_DATE));

    const char *fault = shore_stare_date(strlen(date) == length ? date : "", indexer->forward, indexer->reverse, index);
    return fault ? indexer->host->fail(SHORE_INVALID, "the step \"stare_time\": \"%s\": %s", date, fault) : SHORE_OK;
}

static shore_status read_dates(const shore_source *source, const shore_range *region, shore_cells *cells)
{
    const struct indexer *indexer = (const struct indexer *)source;
    shore_cells texts = shore_cells_of(indexer->input, region, NULL);

    shore_status status = indexer->input->read(indexer->input, region, &texts);
    if (status != SHORE_OK)
        return status;
    for (size_t i = 0; status == SHORE_OK && i < cells->size / source->element_size; i++)
        status = index_date(indexer, &texts, i, (int64_t *)cells->data + i);
    free(texts.data);
    free(texts.offsets);
    return status;
}

static shore_status open_times(shore_task *task, struct indexer *indexer)
{
    shore_status status = timescale_read(task->host, indexer->input, &indexer->scale);

    if (status == SHORE_OK && indexer->scale.calendar > CALENDAR_JULIAN)
        return task->host->fail(SHORE_MISMATCH,
                                "the days of the calendar \"%s\" are a model's, and have no time on TAI",
                                attribute_text(indexer->input, "calendar"));
    return status == SHORE_OK ? values_open(task, &indexer->input) : status;
}

static shore_status derive(void *instance, shore_task *task, json_t *step, const shore_source *input,
                           const shore_source **output)
{
    const shore_host *host = instance;
    struct indexer *indexer = host->allocate(task->arena, sizeof *indexer);
    bool is_text = input->layout.datatype == SHORE_STRING;

    if (!indexer)
        return SHORE_NO_MEMORY;
    *indexer = (struct indexer){*input, host, input, .forward = FINEST_RESOLUTION, .reverse = FINEST_RESOLUTION};
    indexer->source.read = is_text ? read_dates : read_times;
    *output = &indexer->source;

    shore_status status = step_read_whole(host, step, "forward", 0, FINEST_RESOLUTION, &indexer->forward);
    if (status == SHORE_OK)
        status = step_read_whole(host, step, "reverse", 0, FINEST_RESOLUTION, &indexer->reverse);
    if (status == SHORE_OK && !is_text)
        status = open_times(task, indexer);
    return status == SHORE_OK ? label_indices(task, "STARE temporal index", &indexer->source) : status;
}

SHORE_EXPORT const shore_processor shore_plugin_descriptor = {
    .plugin = {SHORE_PLUGIN(processor, "stare_time")},
    .keys = (const char *[]){"forward", "reverse", NULL},
    .derive = derive,
};
