/* The latest measurements of one kind of task, and what they lead one to expect of the next.
 *
 * The estimate is a weighted median. So a stall or a cold start does not move it, but a lasting change does within five
 * tasks.
 */
#include "series.h"

#include <math.h>
#include <sys/param.h>

/* A sample loses weight with each later one, and half of it in a week. */
#define KEPT_PER_SAMPLE 0.85
#define HALF_LIFE (7 * 24 * 3600.0)

/* Three samples, unless they are days old. */
#define SURE_WEIGHT 2.5

/* A task takes about as long for being one as for this many bytes. */
#define OVERHEAD ((double)SHORE_KIB(128))

struct ranked {
    const struct sample *sample;
    double cost;
    double weight;
};

void series_add(struct series *series, struct sample sample)
{
    size_t place = 0;

    while (place < series->count && series->samples[place].time > sample.time)
        place++;
    if (place == SERIES_SAMPLES) {
        json_decref(sample.stages);
        return;
    }

    if (series->count == SERIES_SAMPLES)
        json_decref(series->samples[--series->count].stages);
    memmove(&series->samples[place + 1], &series->samples[place], (series->count++ - place) * sizeof sample);
    series->samples[place] = sample;
}

double sample_seconds_for(const struct sample *sample, uint64_t bytes)
{
    return sample->seconds * ((double)bytes + OVERHEAD) / ((double)sample->bytes + OVERHEAD);
}

static int compare_costs(const void *one, const void *other)
{
    double first = ((const struct ranked *)one)->cost;
    double second = ((const struct ranked *)other)->cost;

    return (first > second) - (first < second);
}

struct estimate series_estimate(const struct series *series, double now)
{
    struct ranked ranked[SERIES_SAMPLES];
    double freshness = 0;
    double total = 0;
    double kept = 1;

    if (!series || series->count == 0)
        return (struct estimate){0};
    for (size_t i = 0; i < series->count; i++) {
        const struct sample *sample = &series->samples[i];
        double fresh = exp2(MIN(sample->time - now, 0) / HALF_LIFE);

        ranked[i] = (struct ranked){sample, sample_seconds_for(sample, 0), fresh * kept};
        freshness += fresh;
        total += fresh * kept;
        kept *= KEPT_PER_SAMPLE;
    }
    qsort(ranked, series->count, sizeof *ranked, compare_costs);

    size_t median = 0;
    for (double below = ranked[0].weight; below < total / 2 && median + 1 < series->count;)
        below += ranked[++median].weight;
    return (struct estimate){series->count, freshness >= SURE_WEIGHT, *ranked[median].sample, series->samples[0]};
}

json_t *estimate_to_json(const struct estimate *estimate, double now)
{
    const struct sample *typical = &estimate->typical;

    return json_pack("{s:I, s:f, s:f, s:f}", "samples", (json_int_t)estimate->samples, "latency", typical->seconds,
                     "throughput", (double)typical->bytes / typical->seconds, "age",
                     MAX(now - estimate->newest.time, 0.0));
}
