/* One process of an FX correlator. Of every PARTS time slices in a file of voltages, it correlates number PART.
 *
 * The processes know nothing of each other: each puts a slice at that slice's row, whenever it is done.
 */
#include "observation.h"

#include <fftw3.h> /* after complex.h, so that its complex type is C's */
#include <stdbool.h>
#include <stdio.h>

struct slice {
    int8_t voltages[FFTS_PER_SLICE][FFT_SAMPLES][ANTENNAS];
};

struct channelizer {
    fftwf_plan plan;
    float samples[FFT_SAMPLES][ANTENNAS];
    float complex spectra[ANTENNAS][CHANNELS + 1]; /* the last, at the Nyquist frequency, is not kept */
};

static void plan(struct channelizer *channelizer)
{
    channelizer->plan =
        fftwf_plan_many_dft_r2c(1, (int[]){FFT_SAMPLES}, ANTENNAS, channelizer->samples[0], NULL, ANTENNAS, 1,
                                channelizer->spectra[0], NULL, 1, CHANNELS + 1, FFTW_ESTIMATE);
    if (!channelizer->plan)
        errx(EXIT_FAILURE, "FFTW cannot plan the transform");
}

/* F: a spectrum for each antenna. */
static void channelize(struct channelizer *channelizer, const struct slice *slice, int fft)
{
    for (int sample = 0; sample < FFT_SAMPLES; sample++) {
        for (int antenna = 0; antenna < ANTENNAS; antenna++)
            channelizer->samples[sample][antenna] = slice->voltages[fft][sample][antenna];
    }
    fftwf_execute(channelizer->plan);
}

/* X: the product of each pair, averaged over the slice. */
static void accumulate(struct visibilities *visibilities, const struct channelizer *channelizer)
{
    int baseline = 0;

    for (int first = 0; first < ANTENNAS; first++) {
        for (int second = first; second < ANTENNAS; second++, baseline++) {
            for (int channel = 0; channel < CHANNELS; channel++)
                visibilities->values[baseline][channel] += channelizer->spectra[first][channel] *
                                                           conjf(channelizer->spectra[second][channel]) /
                                                           FFTS_PER_SLICE;
        }
    }
}

static void correlate(shore_t *store, struct channelizer *channelizer, const struct slice *slice, uint64_t row)
{
    struct visibilities visibilities = {0};
    shore_cells cells = {
        .datatype = SHORE_COMPLEX64,
        .ndim = 2,
        .shape = {BASELINES, CHANNELS},
        .data = &visibilities,
        .size = sizeof visibilities,
    };

    for (int fft = 0; fft < FFTS_PER_SLICE; fft++) {
        channelize(channelizer, slice, fft);
        accumulate(&visibilities, channelizer);
    }
    check(shore_put(store, &(shore_ref){TABLE, COLUMN, row, 1}, &cells, NULL, NULL));
}

/* False past the last whole slice. */
static bool read_slice(FILE *file, long number, struct slice *slice)
{
    if (fseek(file, number * (long)sizeof *slice, SEEK_SET) == 0 && fread(slice, sizeof *slice, 1, file) == 1)
        return true;
    if (!feof(file))
        err(EXIT_FAILURE, "cannot read slice %ld", number);
    return false;
}

int main(int argc, char **argv)
{
    static struct channelizer channelizer;
    static struct slice slice;
    shore_t *store;

    if (argc != 4)
        errx(2, "usage: correlate FILE PART PARTS");
    long part = parse_count(argv[2]);
    long parts = parse_count(argv[3]);
    if (part >= parts)
        errx(2, "PART counts from 0, and must be below PARTS");
    FILE *file = fopen(argv[1], "rb");
    if (!file)
        err(EXIT_FAILURE, "cannot open %s", argv[1]);

    plan(&channelizer);
    check(shore_open(&store, NULL, NULL));
    for (long number = part; read_slice(file, number, &slice); number += parts)
        correlate(store, &channelizer, &slice, (uint64_t)number);
    check(shore_close(store));

    fftwf_destroy_plan(channelizer.plan);
    fclose(file);
    return EXIT_SUCCESS;
}
