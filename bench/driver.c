/* Times one contender putting or getting one table, from open to close, and verifies what it stored. */
#include "contender.h"
#include "instruments.h"
#include "pattern.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    ELEMENT_SIZE = 8,        /* of complex64 and of int64 */
    SOURCE_SIZE = 512 << 20, /* far more than the caches hold; a larger table repeats its rows */
    MAX_OPEN_DIRECTORIES = 8,
};

static const struct layout {
    const char *name;
    struct table table;
} layouts[] = {
    {"slices", {.ndim = 2, .shape = {5050, 128}, .rows = 103}},
    {"rows", {.ndim = 2, .shape = {2048, 2}, .rows = 16384, .buffered = true}},
    {"scalars", {.rows = 1 << 20, .buffered = true}},
};

struct run {
    const char *action;
    struct table table;
    uint64_t writers;
    uint64_t warm_size;
};

static uint64_t source_offset(const struct table *table, uint64_t row)
{
    return row % (SOURCE_SIZE / table->row_size) * table->row_size;
}

static int sync_entry(const char *path, const struct stat *status, int type, struct FTW *position)
{
    (void)status, (void)type, (void)position;

    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0 || fdatasync(fd) != 0)
        err(EXIT_FAILURE, "sync %s", path);
    return close(fd);
}

static void sync_directory(const char *directory)
{
    if (nftw(directory, sync_entry, MAX_OPEN_DIRECTORIES, FTW_DEPTH | FTW_PHYS) != 0)
        err(EXIT_FAILURE, "sync %s", directory);
}

static void put_rows(const struct table *table, const char *source, uint64_t first, uint64_t end)
{
    enum sync sync = contender_syncs ? SYNC_NEVER : table->sync;
    struct contender *contender = contender_open(table, true);

    for (uint64_t row = first; row < end; row++) {
        contender_put(contender, row, source + source_offset(table, row));
        if (sync == SYNC_EACH_PUT) {
            contender_flush(contender);
            sync_directory(table->directory);
        }
    }

    contender_close(contender);
    if (sync != SYNC_NEVER)
        sync_directory(table->directory);
}

/* Returns when every process has closed its copy of the pipe's input. */
static void pass_together(const int gate[2])
{
    close(gate[1]);
    if (read(gate[0], &(char){0}, 1) != 0)
        err(EXIT_FAILURE, "wait for the other writers");
    close(gate[0]);
}

/* Forks a process for each share of the rows. None exits before all are done, since unmapping the source would take a
 * core from those that are still being timed. */
static void start_writers(const struct run *run, const char *source, struct measurement *measurements)
{
    int start[2];
    int finish[2];
    if (pipe2(start, O_CLOEXEC) != 0 || pipe2(finish, O_CLOEXEC) != 0)
        err(EXIT_FAILURE, "pipe");

    for (uint64_t writer = 0; writer < run->writers; writer++) {
        pid_t child = fork();
        if (child < 0)
            err(EXIT_FAILURE, "fork");
        if (child > 0)
            continue;

        pass_together(start);
        measurement_start(&measurements[writer]);
        put_rows(&run->table, source, run->table.rows * writer / run->writers,
                 run->table.rows * (writer + 1) / run->writers);
        measurement_stop(&measurements[writer]);
        pass_together(finish);
        exit(EXIT_SUCCESS);
    }

    warm_memory(run->table.directory, run->warm_size);
    pass_together(start);
    pass_together(finish);
}

/* Waits for the writers, and spans from the first open to the last close. */
static struct measurement join_writers(uint64_t writers, const struct measurement *measurements)
{
    int status;
    bool failed = false;
    while (wait(&status) > 0)
        failed |= status != 0;
    if (failed)
        errx(EXIT_FAILURE, "a writer failed");

    struct measurement all = measurements[0];
    for (uint64_t writer = 1; writer < writers; writer++) {
        all.start = MIN(all.start, measurements[writer].start);
        all.end = MAX(all.end, measurements[writer].end);
        all.memory = MAX(all.memory, measurements[writer].memory);
    }
    return all;
}

static void time_put(const struct run *run)
{
    const struct table *table = &run->table;
    if (mkdir(table->directory, 0777) != 0)
        err(EXIT_FAILURE, "create %s", table->directory);

    size_t source_size = MIN(table->rows * table->row_size, SOURCE_SIZE);
    char *source = allocate_resident(source_size);
    pattern_fill(source, source_size, 0);

    size_t shared_size = run->writers * sizeof(struct measurement);
    struct measurement *shared = mmap(NULL, shared_size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED)
        err(EXIT_FAILURE, "mmap");

    start_writers(run, source, shared);
    struct measurement all = join_writers(run->writers, shared);
    measurement_print(&all, table->rows * table->row_size);
    munmap(shared, shared_size);
    free(source);
}

static void time_get(const struct run *run)
{
    const struct table *table = &run->table;
    void *cell = allocate_resident(table->row_size);
    struct measurement measurement;

    warm_memory(table->directory, run->warm_size);
    measurement_start(&measurement);
    struct contender *contender = contender_open(table, false);
    for (uint64_t row = 0; row < table->rows; row++)
        contender_get(contender, row, cell);
    contender_close(contender);
    measurement_stop(&measurement);

    measurement_print(&measurement, table->rows * table->row_size);
    free(cell);
}

/* Makes the very calls that time_get does, so that comparing stays out of the timed part. */
static void verify(const struct table *table)
{
    void *cell = allocate_resident(table->row_size);
    void *expected = allocate_resident(table->row_size);
    struct contender *contender = contender_open(table, false);

    for (uint64_t row = 0; row < table->rows; row++) {
        contender_get(contender, row, cell);
        pattern_fill(expected, table->row_size, source_offset(table, row));
        if (memcmp(cell, expected, table->row_size) != 0)
            errx(EXIT_FAILURE, "row %" PRIu64 " is not what was put", row);
    }

    contender_close(contender);
    free(expected);
    free(cell);
}

static _Noreturn void usage(void)
{
    fprintf(stderr,
            "usage: %s put|get|verify slices|rows|scalars DIRECTORY\n"
            "       [--percent OF_THE_ROWS] [--sync-at-end | --sync-each-put] [--writers COUNT] [--warm BYTES]\n"
            "       [--url SERVER] [--ack buffered|committed]\n",
            program_invocation_name);
    exit(2);
}

static struct table find_layout(const char *name)
{
    for (size_t i = 0; i < sizeof layouts / sizeof *layouts; i++) {
        if (strcmp(layouts[i].name, name) != 0)
            continue;

        struct table table = layouts[i].table;
        table.row_size = ELEMENT_SIZE;
        for (uint32_t axis = 0; axis < table.ndim; axis++)
            table.row_size *= table.shape[axis];
        return table;
    }
    usage();
}

static struct run parse_arguments(int argc, char **argv)
{
    static const struct option options[] = {
        {"percent", required_argument, NULL, 'p'}, {"sync-at-end", no_argument, NULL, 's'},
        {"sync-each-put", no_argument, NULL, 'S'}, {"writers", required_argument, NULL, 'n'},
        {"warm", required_argument, NULL, 'w'},    {"url", required_argument, NULL, 'u'},
        {"ack", required_argument, NULL, 'a'},     {0},
    };
    struct run run = {.writers = 1};
    enum sync sync = SYNC_NEVER;
    uint64_t percent = 100;
    const char *url = NULL;
    const char *ack = NULL;

    for (int option; (option = getopt_long(argc, argv, "", options, NULL)) != -1;) {
        if (option == 'p')
            percent = parse_count(optarg);
        else if (option == 's')
            sync = SYNC_AT_END;
        else if (option == 'S')
            sync = SYNC_EACH_PUT;
        else if (option == 'n')
            run.writers = parse_count(optarg);
        else if (option == 'w')
            run.warm_size = parse_count(optarg);
        else if (option == 'u')
            url = optarg;
        else if (option == 'a')
            ack = optarg;
        else
            usage();
    }
    if (argc - optind != 3 || run.writers == 0 || percent == 0)
        usage();

    run.action = argv[optind];
    run.table = find_layout(argv[optind + 1]);
    run.table.directory = argv[optind + 2];
    run.table.rows = run.table.rows * percent / 100;
    run.table.sync = sync;
    run.table.url = url;
    if (ack)
        run.table.buffered = strcmp(ack, "buffered") == 0;
    return run;
}

int main(int argc, char **argv)
{
    struct run run = parse_arguments(argc, argv);

    if (strcmp(run.action, "put") == 0)
        time_put(&run);
    else if (strcmp(run.action, "get") == 0)
        time_get(&run);
    else if (strcmp(run.action, "verify") == 0)
        verify(&run.table);
    else
        usage();
    return EXIT_SUCCESS;
}
