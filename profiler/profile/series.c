/* The latest measurements of one kind of task, and what they lead one to expect of the next.
 *
 * The estimate is a weighted median. So a stall or a cold start does not move it, but a lasting change soon does.
 */
#include "series.h"

#include <math.h>
#include <sys/param.h>

/* A sample loses weight with each later one, and half of it in a week. */
#define KEPT_PER_SAMPLE 0.85
#define HALF_LIFE (7 * 24 * 3600.0)
#define UNNOTICED_AGE 600.0

/* Three samples, unless they are days old. */
#define SURE_WEIGHT 2.5

/* A task takes about as long for being one as for this many bytes. */
#define OVERHEAD ((double)SHORE_KIB(64))

/* Finding the median is most of what choosing costs a small put. So samples that bring no news wait for a few more. */
#define NOTABLE_CHANGE 1.5
#define SAMPLES_PER_ESTIMATE 8

struct ranked {
    size_t index;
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

    const struct estimate *estimate = &series->estimate;
    double pace = sample_pace(&sample);
    bool notable = pace > NOTABLE_CHANGE * estimate->good_pace || pace < estimate->pace / NOTABLE_CHANGE;
    if (notable || series->count < SERIES_SAMPLES || !estimate->sure || ++series->added % SAMPLES_PER_ESTIMATE == 0)
        series->estimated = 0;
    series->estimate.newest = series->samples[0];
}

double sample_pace(const struct sample *sample)
{
    return sample->storing / ((double)sample->bytes + OVERHEAD);
}

double pace_seconds(double pace, uint64_t bytes)
{
    return pace * ((double)bytes + OVERHEAD);
}

static double whole_pace(const struct sample *sample)
{
    return sample->seconds / ((double)sample->bytes + OVERHEAD);
}

static void rank(const struct series *series, const double *weights, double (*cost_of)(const struct sample *),
                 struct ranked *ranked)
{
    for (size_t i = 0; i < series->count; i++) {
        struct ranked added = {i, cost_of(&series->samples[i]), weights[i]};
        size_t place = i;

        for (; place > 0 && ranked[place - 1].cost > added.cost; place--)
            ranked[place] = ranked[place - 1];
        ranked[place] = added;
    }
}

/* The one at which the cheapest have reached this weight. */
static const struct ranked *quantile(const struct ranked *ranked, size_t count, double weight)
{
    const struct ranked *last = ranked + count - 1;

    for (; ranked->weight < weight && ranked < last; ranked++)
        weight -= ranked->weight;
    return ranked;
}

static struct estimate estimate_anew(const struct series *series, double now)
{
    struct ranked ranked[SERIES_SAMPLES] = {0};
    double weights[SERIES_SAMPLES] = {0};
    size_t count = series->count;
    double freshness = 0;
    double total = 0;
    double kept = 1;

    for (size_t i = 0; i < count; i++) {
        double age = now - series->samples[i].time;
        double fresh = age < UNNOTICED_AGE ? 1 : exp2(-age / HALF_LIFE);

        weights[i] = fresh * kept;
        total += weights[i];
        freshness += fresh;
        kept *= KEPT_PER_SAMPLE;
    }

    struct estimate estimate = {count, freshness >= SURE_WEIGHT, .newest = series->samples[0]};
    rank(series, weights, whole_pace, ranked);
    estimate.typical = series->samples[quantile(ranked, count, total / 2)->index];
    rank(series, weights, sample_pace, ranked);
    estimate.pace = quantile(ranked, count, total / 2)->cost;
    estimate.good_pace = quantile(ranked, count, total / 4)->cost;
    return estimate;
}

struct estimate series_estimate(struct series *series, double now)
{
    if (!series || series->count == 0)
        return (struct estimate){0};
    if (fabs(now - series->estimated) > UNNOTICED_AGE) {
        series->estimate = estimate_anew(series, now);
        series->estimated = now;
    }
    return series->estimate;
}

json_t *estimate_to_json(const struct estimate *estimate, double now)
{
    const struct sample *typical = &estimate->typical;

    return json_pack("{s:I, s:f, s:f, s:f}", "samples", (json_int_t)estimate->samples, "latency", typical->seconds,
                     "throughput", (double)typical->bytes / typical->seconds, "age",
                     MAX(now - estimate->newest.time, 0.0));
}
