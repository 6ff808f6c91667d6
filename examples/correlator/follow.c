/* Follows the correlator live. For each time slice, in order, it prints by how many samples each antenna lags the
 * first. */
#include "observation.h"

#include <math.h>
#include <stdio.h>

/* A delay turns the phase by the same angle from each channel to the next. */
static double delay(const float complex spectrum[CHANNELS])
{
    double complex turn = 0;

    for (int channel = 1; channel < CHANNELS; channel++)
        turn += spectrum[channel] * conjf(spectrum[channel - 1]);
    return carg(turn) * FFT_SAMPLES / (2 * M_PI);
}

int main(int argc, char **argv)
{
    struct visibilities visibilities;
    shore_t *store;

    if (argc != 2)
        errx(2, "usage: follow SLICES");
    long slices = parse_count(argv[1]);

    check(shore_open(&store, NULL, NULL));
    for (long number = 0; number < slices; number++) {
        shore_cells cells = {.data = &visibilities, .capacity = sizeof visibilities};

        /* It returns as soon as the row is committed, even if the table did not exist when it was called. */
        check(shore_get(store, &(shore_ref){TABLE, COLUMN, (uint64_t)number, 1}, &cells, "{\"wait\": 60}"));

        printf("slice %ld: delays", number);
        for (int antenna = 1; antenna < ANTENNAS; antenna++)
            printf(" %.1f", delay(visibilities.values[antenna]));
        putchar('\n');
        fflush(stdout);
    }
    check(shore_close(store));
    return EXIT_SUCCESS;
}
