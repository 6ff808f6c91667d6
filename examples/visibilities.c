/* Several processes write one table of radio visibilities at once; then it is read back and every cell is verified.
 *
 *     cc visibilities.c $(pkg-config --cflags --libs shore) -o visibilities
 *     ./visibilities write my-store && ./visibilities verify my-store
 *
 * The writers know nothing of each other. Each reserves rows for one integration, a row for every pair of antennas, and
 * then fills those rows in every column. The integrations land in any order, and the columns stay aligned.
 */
#include <complex.h>
#include <err.h>
#include <inttypes.h>
#include <shore.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define TABLE "observation"

enum {
    WRITERS = 4,
    INTEGRATIONS = 96,
    ANTENNAS = 32,
    BASELINES = ANTENNAS * (ANTENNAS - 1) / 2,
    CHANNELS = 256,
    POLARIZATIONS = 4,
};

static const double start_time = 5e9; /* seconds of the Modified Julian Date; each integration takes one */

struct integration {
    double time[BASELINES];
    int32_t antenna1[BASELINES];
    int32_t antenna2[BASELINES];
    double uvw[BASELINES][3];
    float complex data[BASELINES][CHANNELS][POLARIZATIONS];
    bool flag[BASELINES][CHANNELS][POLARIZATIONS];
};

#define MEMBER(name) offsetof(struct integration, name), sizeof((struct integration *)0)->name

static const struct column {
    const char *name;
    size_t offset;
    size_t size;
    shore_cells type;
} columns[] = {
    {"TIME", MEMBER(time), {.datatype = SHORE_FLOAT64}},
    {"ANTENNA1", MEMBER(antenna1), {.datatype = SHORE_INT32}},
    {"ANTENNA2", MEMBER(antenna2), {.datatype = SHORE_INT32}},
    {"UVW", MEMBER(uvw), {.datatype = SHORE_FLOAT64, .ndim = 1, .shape = {3}}},
    {"DATA", MEMBER(data), {.datatype = SHORE_COMPLEX64, .ndim = 2, .shape = {CHANNELS, POLARIZATIONS}}},
    {"FLAG", MEMBER(flag), {.datatype = SHORE_BOOL, .ndim = 2, .shape = {CHANNELS, POLARIZATIONS}}},
};

enum {
    COLUMNS = sizeof columns / sizeof *columns
};

static void check(shore_status status)
{
    if (status != SHORE_OK)
        errx(EXIT_FAILURE, "%s", shore_error());
}

static double now(void)
{
    struct timespec time;

    timespec_get(&time, TIME_UTC);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void print_throughput(const char *action, double seconds, const char *including)
{
    double megabytes = INTEGRATIONS * (double)sizeof(struct integration) / 1e6;

    printf("%s %d rows of %d columns: %.0f MB in %.2f s, %.0f MB/s (with %s)\n", action, INTEGRATIONS * BASELINES,
           COLUMNS, megabytes, seconds, megabytes / seconds, including);
}

/* No two visibilities are alike, so one in the wrong place cannot pass for right. */
static void simulate_spectrum(struct integration *integration, int number, int row)
{
    for (int channel = 0; channel < CHANNELS; channel++) {
        for (int polarization = 0; polarization < POLARIZATIONS; polarization++) {
            float real = (float)(number * BASELINES + row);
            float imaginary = (float)(channel * POLARIZATIONS + polarization);
            integration->data[row][channel][polarization] = real + imaginary * I;
            integration->flag[row][channel][polarization] = (number + row + channel) % 16 == 0;
        }
    }
}

static void simulate(struct integration *integration, int number)
{
    int row = 0;

    for (int first = 0; first < ANTENNAS; first++) {
        for (int second = first + 1; second < ANTENNAS; second++, row++) {
            integration->time[row] = start_time + number;
            integration->antenna1[row] = first;
            integration->antenna2[row] = second;
            memcpy(integration->uvw[row], (double[]){second - first, row, number}, sizeof integration->uvw[row]);
            simulate_spectrum(integration, number, row);
        }
    }
}

static void put_integration(shore_t *store, struct integration *integration)
{
    uint64_t row;
    check(shore_put(store, &(shore_ref){TABLE, NULL, SHORE_APPEND, BASELINES}, NULL, &row, NULL));

    for (const struct column *column = columns; column < columns + COLUMNS; column++) {
        shore_cells cells = column->type;
        cells.data = (char *)integration + column->offset;
        cells.size = column->size;
        check(shore_put(store, &(shore_ref){TABLE, column->name, row, BASELINES}, &cells, NULL, NULL));
    }
}

static void get_integration(shore_t *store, uint64_t row, struct integration *integration)
{
    for (const struct column *column = columns; column < columns + COLUMNS; column++) {
        shore_cells cells = {.data = (char *)integration + column->offset, .capacity = column->size};
        check(shore_get(store, &(shore_ref){TABLE, column->name, row, BASELINES}, &cells, NULL));
    }
}

static void run_writer(const char *url, int writer)
{
    static struct integration integration;
    shore_t *store;

    check(shore_open(&store, url, NULL));
    for (int number = writer; number < INTEGRATIONS; number += WRITERS) {
        simulate(&integration, number);
        put_integration(store, &integration);
    }
    check(shore_close(store));
}

static void write_table(const char *url)
{
    double start = now();

    for (int writer = 0; writer < WRITERS; writer++) {
        pid_t child = fork();
        if (child < 0)
            err(EXIT_FAILURE, "fork");
        if (child == 0) {
            run_writer(url, writer);
            exit(EXIT_SUCCESS);
        }
    }

    int succeeded = 0;
    for (int status; wait(&status) > 0;)
        succeeded += status == 0;
    if (succeeded != WRITERS)
        errx(EXIT_FAILURE, "%d of %d writers failed", WRITERS - succeeded, WRITERS);

    printf("%d processes ", WRITERS);
    print_throughput("wrote", now() - start, "simulating");
}

/* Its time tells which integration this is, and so what every other cell must hold. */
static void verify_integration(const struct integration *stored, uint64_t row, bool seen[INTEGRATIONS])
{
    static struct integration expected;

    double number = stored->time[0] - start_time;
    if (!(number >= 0 && number < INTEGRATIONS) || seen[(int)number])
        errx(EXIT_FAILURE, "TIME at row %" PRIu64 " is wrong or repeated", row);
    seen[(int)number] = true;

    simulate(&expected, (int)number);
    for (const struct column *column = columns; column < columns + COLUMNS; column++)
        if (memcmp((const char *)stored + column->offset, (char *)&expected + column->offset, column->size) != 0)
            errx(EXIT_FAILURE, "%s is wrong in the %d rows from %" PRIu64, column->name, BASELINES, row);
}

static void verify_table(const char *url)
{
    static struct integration stored;
    bool seen[INTEGRATIONS] = {false};
    shore_t *store;
    double start = now();

    check(shore_open(&store, url, NULL));
    for (uint64_t row = 0; row < (uint64_t)INTEGRATIONS * BASELINES; row += BASELINES) {
        get_integration(store, row, &stored);
        verify_integration(&stored, row, seen);
    }
    check(shore_close(store));

    print_throughput("1 process read", now() - start, "verifying");
    puts("Every cell is what its writer put.");
}

int main(int argc, char **argv)
{
    if (argc == 3 && strcmp(argv[1], "write") == 0)
        write_table(argv[2]);
    else if (argc == 3 && strcmp(argv[1], "verify") == 0)
        verify_table(argv[2]);
    else
        errx(2, "usage: visibilities write|verify STORE");
    return EXIT_SUCCESS;
}
