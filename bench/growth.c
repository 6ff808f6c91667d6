/* Times one phase in the life of a store that is large in one way, from open to close. */
#include "check.h"
#include "instruments.h"
#include "pattern.h"

#include <err.h>
#include <inttypes.h>
#include <jansson.h>
#include <shore.h>
#include <stdlib.h>
#include <string.h>

enum {
    LARGE_CELL = 32 << 10,
    SMALL_CELL = 8,
    ROWS_OF_COLUMNS = 100,
    NAME_SIZE = 32
};

/* The cells are put and got one a call, row by row. One of the three counts is the job's size. */
struct job {
    uint64_t objects;
    uint64_t columns;
    uint64_t rows;
    size_t cell_size;
    const char *options;
};

typedef void cell_visitor(shore_t *store, const struct job *job, const shore_ref *at, const void *cell);

static struct job job_named(const char *name, uint64_t count)
{
    const char *buffered = "{\"ack\": \"buffered\"}";

    if (strcmp(name, "bytes") == 0)
        return (struct job){1, 1, count / LARGE_CELL, LARGE_CELL, buffered};
    if (strcmp(name, "objects") == 0)
        return (struct job){count, 1, 1, SMALL_CELL};
    if (strcmp(name, "columns") == 0)
        return (struct job){1, count, ROWS_OF_COLUMNS, SMALL_CELL, buffered};
    if (strcmp(name, "commits") == 0)
        return (struct job){1, 1, count, SMALL_CELL};
    errx(2, "there is no job '%s'", name);
}

/* Each cell starts with its number. */
static void each_cell(shore_t *store, const struct job *job, cell_visitor *visit)
{
    unsigned char cell[LARGE_CELL];
    char doid[NAME_SIZE];
    char column[NAME_SIZE];

    pattern_fill(cell, sizeof cell, 0);
    for (uint64_t number = 0; number < job->objects * job->rows * job->columns; number++) {
        snprintf(doid, sizeof doid, "object%" PRIu64, number / job->columns / job->rows);
        snprintf(column, sizeof column, "column%" PRIu64, number % job->columns);
        memcpy(cell, &number, sizeof number);
        visit(store, job, &(shore_ref){doid, column, number / job->columns % job->rows, 1}, cell);
    }
}

static void put_cell(shore_t *store, const struct job *job, const shore_ref *at, const void *cell)
{
    shore_cells cells = {SHORE_UINT8, 1, {job->cell_size}, .data = (void *)cell, .size = job->cell_size};

    check(shore_put(store, at, &cells, NULL, job->options));
}

static void get_cell(shore_t *store, const struct job *job, const shore_ref *at, const void *cell)
{
    unsigned char found[LARGE_CELL];
    shore_cells cells = {.data = found, .capacity = sizeof found};

    check(shore_get(store, at, &cells, NULL));
    if (cells.size != job->cell_size || memcmp(found, cell, cells.size) != 0)
        errx(EXIT_FAILURE, "row %" PRIu64 " of %s/%s is not what was put", at->row, at->doid, at->column);
}

static void delete_object(shore_t *store, const struct job *job, const shore_ref *at, const void *cell)
{
    (void)job;
    (void)cell;
    check(shore_delete(store, &(shore_ref){at->doid}, NULL));
}

/* Frees a report, which must have so many members under the key. */
static void expect_members(char *text, const char *key, uint64_t count)
{
    json_auto_t *report = json_loads(text, 0, NULL);
    json_t *members = json_object_get(report, key);

    if (!members || json_array_size(members) + json_object_size(members) != count)
        errx(EXIT_FAILURE, "\"%s\" should have %" PRIu64 " members in %.500s", key, count, text);
    shore_free(text);
}

static void run_phase(shore_t *store, const struct job *job, const char *phase)
{
    char *text;

    if (strcmp(phase, "put") == 0 || strcmp(phase, "get") == 0) {
        each_cell(store, job, *phase == 'p' ? put_cell : get_cell);
    } else if (strcmp(phase, "query") == 0) {
        check(shore_query(store, NULL, &text, NULL));
        expect_members(text, "objects", job->objects);
        check(shore_query(store, &(shore_ref){"object0"}, &text, NULL));
        expect_members(text, "columns", job->columns);
    } else if (strcmp(phase, "check") == 0) {
        check(shore_manage(store, "check", NULL, &text, NULL));
        expect_members(text, "damaged", 0);
    } else if (strcmp(phase, "delete") == 0) {
        each_cell(store, &(struct job){job->objects, 1, 1}, delete_object);
        check(shore_manage(store, "gc", NULL, NULL, NULL));
    } else {
        errx(2, "there is no phase '%s'", phase);
    }
}

int main(int argc, char **argv)
{
    struct measurement measurement;
    shore_t *store;

    if (argc != 5)
        errx(2, "usage: growth bytes|objects|columns|commits COUNT put|get|query|check|delete DIRECTORY");
    struct job job = job_named(argv[1], parse_count(argv[2]));

    measurement_start(&measurement);
    check(shore_open(&store, argv[4], NULL));
    run_phase(store, &job, argv[3]);
    check(shore_close(store));
    measurement_stop(&measurement);
    measurement_print(&measurement, parse_count(argv[2]));
    return EXIT_SUCCESS;
}
