/* Times one contender putting or getting one table, from open to close, and verifies what it stored. */
#include "contender.h"
#include "instruments.h"
#include "pattern.h"
#include "team.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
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

struct filling {
    const struct run *run;
    const char *source;
};

static uint64_t first_row(const struct run *run, uint64_t writer)
{
    return run->table.rows * writer / run->writers;
}

/* After a fork the first read of each page is slow, which a program that has made its own data does not see. */
static void touch_share(const void *context, uint64_t writer)
{
    const struct filling *filling = context;
    const struct table *table = &filling->run->table;
    const volatile char *source = filling->source;
    uint64_t page = (uint64_t)getpagesize();

    for (uint64_t row = first_row(filling->run, writer); row < first_row(filling->run, writer + 1); row++)
        for (uint64_t at = 0; at < table->row_size; at += page)
            (void)source[source_offset(table, row) + at];
}

static void put_share(const void *context, uint64_t writer)
{
    const struct filling *filling = context;
    const struct run *run = filling->run;

    put_rows(&run->table, filling->source, first_row(run, writer), first_row(run, writer + 1));
}

static void time_put(const struct run *run)
{
    const struct table *table = &run->table;
    size_t source_size = MIN(table->rows * table->row_size, SOURCE_SIZE);
    char *source = allocate_resident(source_size);
    struct team team = {run->writers, table->directory, run->warm_size,
                        touch_share,  put_share,        &(struct filling){run, source}};
    struct measurement all;

    pattern_fill(source, source_size, 0);
    if (team_run(&team, &all))
        measurement_print(&all, table->rows * table->row_size);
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
