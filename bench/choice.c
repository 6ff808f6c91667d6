/* Measures the choice of backends: on a mix of sizes, and when the favourite is slowed.
 *
 * usage: choice mix STORE BACKEND SHRINK WARM_BYTES
 *        choice switch STORE
 */
#include <err.h>
#include <jansson.h>
#include <limits.h>
#include <shore.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "check.h"
#include "instruments.h"

enum {
    SIZES = 9, /* 1 KiB, 4 KiB and so on */
    LARGEST = 64 << 20,
    BYTES_PER_SIZE = 256 << 20,
    MOST_PUTS = 1000,

    SWITCH_SIZE = 256 << 10,
    SETTLING_PUTS = 500,
    SLOWING = 10,
    LASTING_PUTS = 20, /* in a row, which show that a backend has been left */
    LONGEST_SWITCH = 2000
};

static char slowed[NAME_MAX]; /* part of the paths of a backend's files */
static _Atomic double delay;

static double now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static void delay_if_slowed(int file)
{
    double end = now() + delay;
    char descriptor[32];
    char target[PATH_MAX] = "";

    snprintf(descriptor, sizeof descriptor, "/proc/self/fd/%d", file);
    for (bool waiting = readlink(descriptor, target, sizeof target - 1) > 0 && strstr(target, slowed); waiting;)
        waiting = now() < end;
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's names are reserved */
ssize_t pwrite64(int file, const void *data, size_t size, off64_t offset)
{
    if (delay > 0)
        delay_if_slowed(file);
    return syscall(SYS_pwrite64, file, data, size, offset);
}

static void *random_bytes(void)
{
    void *data = allocate_resident(LARGEST);

    arc4random_buf(data, LARGEST);
    return data;
}

/* Each size has a column. Returns the seconds taken. */
static double put(shore_t *store, void *data, size_t size, const char *options)
{
    shore_cells cells = {SHORE_FLOAT32, 1, {size / sizeof(float)}, .data = data, .size = size};
    char column[32];

    snprintf(column, sizeof column, "%zu", size);
    double start = now();
    check(shore_put(store, &(shore_ref){"mix", column, SHORE_APPEND, 1}, &cells, NULL, options));
    return now() - start;
}

static void verify_last(shore_t *store, const void *data, size_t size, uint64_t rows)
{
    shore_cells cells = {0};
    char column[32];

    snprintf(column, sizeof column, "%zu", size);
    check(shore_get(store, &(shore_ref){"mix", column, rows - 1, SHORE_ALL_ROWS}, &cells, NULL));
    if (cells.size != size || memcmp(cells.data, data, size) != 0)
        errx(EXIT_FAILURE, "the column %s does not read back", column);
    shore_free(cells.data);
}

static int compare_seconds(const void *one, const void *other)
{
    return (*(const double *)one > *(const double *)other) - (*(const double *)one < *(const double *)other);
}

static double median(double *seconds, size_t count)
{
    qsort(seconds, count, sizeof *seconds, compare_seconds);
    return seconds[count / 2];
}

/* The puts of one size. */
struct tally {
    size_t size;
    size_t count;
    double besides_commits;
    double commits[MOST_PUTS];
};

/* Returns the seconds taken. */
static double put_and_tally(shore_t *store, void *data, struct tally *tally)
{
    double seconds = put(store, data, tally->size, NULL);
    json_auto_t *reply = json_loads(shore_reply(), 0, NULL);
    double commit = json_number_value(json_object_get(json_object_get(reply, "profiling"), "commit"));

    tally->besides_commits += seconds - commit;
    tally->commits[tally->count++] = commit;
    return seconds;
}

/* Fills `order` with the tallies, each once for each of its puts, in a random order that is always the same. */
static size_t shuffle(struct tally *tallies, uint64_t shrink, struct tally **order)
{
    unsigned short seed[3] = {0};
    size_t count = 0;

    for (int index = 0; index < SIZES; index++) {
        tallies[index].size = (size_t)1 << (10 + 2 * index);
        for (uint64_t left = MAX(MIN(BYTES_PER_SIZE / tallies[index].size, MOST_PUTS) / shrink, 1); left > 0; left--) {
            size_t other = (size_t)nrand48(seed) % ++count;
            order[count - 1] = order[other];
            order[other] = &tallies[index];
        }
    }
    return count;
}

static void print_sample(size_t size, double seconds, size_t bytes)
{
    printf("[%zu, {\"seconds\": %.9f, \"size\": %zu, \"memory\": 0}]\n", size, seconds, bytes);
}

/* Prints a line for each size, and one for the size 0, which stands for the whole mix.
 *
 * A few commits wait up to 0.1 s for the catalogue's checkpoint, whatever their backend, and chance decides which size
 * they fall on. So for one size each commit counts as the median. An untimed put first loads the backend. */
static void run_mix(const char *path, const char *backend, uint64_t shrink, uint64_t warm_size)
{
    static struct tally tallies[SIZES];
    static struct tally *order[SIZES * MOST_PUTS];
    size_t count = shuffle(tallies, shrink, order);
    char options[NAME_MAX];
    void *data = random_bytes();
    double seconds = 0;
    size_t bytes = 0;
    shore_t *store;

    snprintf(options, sizeof options, "{\"backend\": \"%s\"}", backend);
    check(shore_open(&store, path, options));
    put(store, data, sizeof(float), NULL);
    warm_memory(path, warm_size);
    for (size_t i = 0; i < count; i++)
        seconds += put_and_tally(store, data, order[i]);

    for (struct tally *tally = tallies; tally < tallies + SIZES; tally++) {
        double commits = (double)tally->count * median(tally->commits, tally->count);
        verify_last(store, data, tally->size, tally->count);
        print_sample(tally->size, tally->besides_commits + commits, tally->size * tally->count);
        bytes += tally->size * tally->count;
    }
    print_sample(0, seconds, bytes);
    check(shore_close(store));
    free(data);
}

/* The directory of the backend of "last_put" or "next_put". */
static void find_directory(shore_t *store, const char *which, char directory[NAME_MAX])
{
    char column[32];
    char *text;

    snprintf(column, sizeof column, "%d", SWITCH_SIZE);
    check(shore_manage(store, "explain", &(shore_ref){"mix", column}, &text, NULL));
    json_auto_t *report = json_loads(text, 0, NULL);
    const char *backend = json_string_value(json_object_get(json_object_get(report, which), "backend"));
    if (!backend)
        errx(EXIT_FAILURE, "\"%s\" has no backend in %s", which, text);
    snprintf(directory, NAME_MAX, "/%s/", backend);
    shore_free(text);
}

/* Prints the number of puts, from the slowing on, before those that show the switch. */
static void run_switch(const char *path)
{
    double seconds[SETTLING_PUTS];
    char directory[NAME_MAX];
    void *data = random_bytes();
    int elsewhere = 0;
    int puts = 0;
    shore_t *store;

    check(shore_open(&store, path, NULL));
    for (int i = 0; i < SETTLING_PUTS; i++)
        seconds[i] = put(store, data, SWITCH_SIZE, NULL);
    find_directory(store, "next_put", slowed);

    delay = (SLOWING - 1) * median(seconds, SETTLING_PUTS);
    for (; elsewhere < LASTING_PUTS && puts < LONGEST_SWITCH; puts++) {
        put(store, data, SWITCH_SIZE, NULL);
        find_directory(store, "last_put", directory);
        elsewhere = strcmp(directory, slowed) == 0 ? 0 : elsewhere + 1;
    }
    printf("%d\n", puts - elsewhere);
    check(shore_close(store));
    free(data);
}

int main(int count, char **words)
{
    if (count == 6 && strcmp(words[1], "mix") == 0)
        run_mix(words[2], words[3], parse_count(words[4]), parse_count(words[5]));
    else if (count == 3 && strcmp(words[1], "switch") == 0)
        run_switch(words[2]);
    else
        errx(EXIT_FAILURE, "usage: choice mix STORE BACKEND SHRINK WARM_BYTES | choice switch STORE");
    return EXIT_SUCCESS;
}
