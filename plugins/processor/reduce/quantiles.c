/* Exact quantiles of a series. A histogram tells which bins have the ranks that are wanted, so that only the few values
 * in those are left to select from, however many quantiles there are. */
#include "quantiles.h"

#include <math.h>
#include <sys/param.h>

#include "ranks.h"

enum {
    MOST_BINS = 1024,
    VALUES_PER_BIN = 8,
    FEWEST_BINS = 8,
    BATCH = 512
};

/* NaN goes into a bin after the last. */
struct histogram {
    size_t present;
    double least;
    double scale;
    int32_t bins;
};

WIDELY_VECTORIZED static struct histogram survey(const double *values, size_t count)
{
    double least = INFINITY;
    double most = -INFINITY;
    size_t present = 0;

#pragma omp simd reduction(min : least) reduction(max : most) reduction(+ : present) simdlen(32)
    for (size_t i = 0; i < count; i++) {
        least = values[i] < least ? values[i] : least;
        most = values[i] > most ? values[i] : most;
        present += !isnan(values[i]);
    }

    int32_t bins = (int32_t)MIN(present / VALUES_PER_BIN, MOST_BINS);
    return (struct histogram){present, least, (bins - 1) / (most - least), bins};
}

WIDELY_VECTORIZED static void find_bins(struct histogram histogram, const double *values, size_t count, int32_t *bins)
{
    double beyond = histogram.bins;

    for (size_t i = 0; i < count; i++) {
        double place = (values[i] - histogram.least) * histogram.scale;
        bins[i] = (int32_t)(place < beyond ? place : beyond);
    }
}

/* Closes up the values in the bins that have the ranks, which rise, and makes those count among these alone. */
static size_t keep_near_ranks(const struct histogram *histogram, double *values, size_t count, size_t *ranks,
                              size_t rank_count)
{
    uint32_t sizes[MOST_BINS + 1];
    bool wanted[MOST_BINS + 1] = {0};
    int32_t bins[BATCH];
    size_t kept = 0;

    memset(sizes, 0, (size_t)(histogram->bins + 1) * sizeof *sizes);
    for (size_t done = 0; done < count; done += BATCH) {
        size_t length = MIN(count - done, BATCH);

        find_bins(*histogram, values + done, length, bins);
        for (size_t i = 0; i < length; i++)
            sizes[bins[i]]++;
    }

    for (size_t bin = 0, next = 0, reached = 0, dropped = 0; next < rank_count; bin++) {
        reached += sizes[bin];
        for (; next < rank_count && ranks[next] < reached; next++) {
            wanted[bin] = true;
            ranks[next] -= dropped;
        }
        dropped += wanted[bin] ? 0 : sizes[bin];
    }

    for (size_t done = 0; done < count; done += BATCH) {
        size_t length = MIN(count - done, BATCH);

        find_bins(*histogram, values + done, length, bins);
        for (size_t i = 0; i < length; i++) {
            values[kept] = values[done + i];
            kept += wanted[bins[i]];
        }
    }
    return kept;
}

/* Returns how many there are. They are few, and mostly come in order. */
static size_t insert_rank(size_t *ranks, size_t count, size_t rank)
{
    size_t place = count;

    for (; place > 0 && ranks[place - 1] > rank; place--)
        ranks[place] = ranks[place - 1];
    ranks[place] = rank;
    return count + 1;
}

static size_t place_of(const size_t *ranks, size_t count, size_t rank)
{
    size_t place = 0;

    while (place + 1 < count && ranks[place] != rank)
        place++;
    return place;
}

void quantiles_find(double *values, size_t count, const struct statistic *statistics, size_t statistic_count,
                    double *outputs)
{
    struct histogram histogram = survey(values, count);
    size_t ranks[2 * MOST_STATISTICS];
    size_t narrowed[2 * MOST_STATISTICS];
    size_t rank_count = 0;

    for (size_t i = 0; histogram.present > 0 && i < statistic_count; i++) {
        struct position position = position_of(statistics[i].quantile, histogram.present);
        if (is_percentile(statistics[i].function))
            rank_count = insert_rank(ranks, insert_rank(ranks, rank_count, position.ranks[0]), position.ranks[1]);
    }
    if (rank_count == 0)
        return;

    memcpy(narrowed, ranks, rank_count * sizeof *ranks);
    count = histogram.bins >= FEWEST_BINS && isnormal(histogram.scale)
                ? keep_near_ranks(&histogram, values, count, narrowed, rank_count)
                : ranks_drop_missing(values, count);
    ranks_select(values, count, narrowed, rank_count);

    for (size_t i = 0; i < statistic_count; i++) {
        struct position position = position_of(statistics[i].quantile, histogram.present);
        if (is_percentile(statistics[i].function))
            outputs[i] =
                position_interpolate(&position, values[narrowed[place_of(ranks, rank_count, position.ranks[0])]],
                                     values[narrowed[place_of(ranks, rank_count, position.ranks[1])]]);
    }
}
