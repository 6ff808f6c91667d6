/* What the correlator and its follower agree on. */
#ifndef OBSERVATION_H
#define OBSERVATION_H

#include <complex.h>
#include <err.h>
#include <shore.h>
#include <stdlib.h>

/* Row N holds the visibilities of time slice N. */
#define TABLE "correlation"
#define COLUMN "VISIBILITIES"

enum {
    ANTENNAS = 4,
    BASELINES = ANTENNAS * (ANTENNAS + 1) / 2, /* 0-0, 0-1, 0-2, 0-3, 1-1, 1-2, ... */
    CHANNELS = 128,
    FFT_SAMPLES = 2 * CHANNELS,
    FFTS_PER_SLICE = 64,
};

struct visibilities {
    float complex values[BASELINES][CHANNELS];
};

static inline void check(shore_status status)
{
    if (status != SHORE_OK)
        errx(EXIT_FAILURE, "%s", shore_error());
}

static inline long parse_count(const char *text)
{
    char *end;
    long count = strtol(text, &end, 10);

    if (end == text || *end || count < 0)
        errx(2, "\"%s\" is not a count", text);
    return count;
}

#endif
