/* Builds a SHORE store of a given number of extents, or times opening it and reading one row. */
#include "check.h"
#include "instruments.h"
#include "pattern.h"

#include <err.h>
#include <inttypes.h>
#include <jansson.h>
#include <shore.h>
#include <stdlib.h>
#include <string.h>

/* SHORE merges small extents that touch, so every other row stays unwritten. */
enum {
    ROW_STEP = 2
};

static shore_ref row_of(uint64_t extent)
{
    return (shore_ref){"table", "DATA", extent * ROW_STEP, 1};
}

static uint64_t value_of(uint64_t extent)
{
    uint64_t value;

    pattern_fill(&value, sizeof value, extent * sizeof value);
    return value;
}

static void create(const char *directory, uint64_t extents)
{
    shore_t *store;
    check(shore_open(&store, directory, NULL));

    for (uint64_t extent = 0; extent < extents; extent++) {
        uint64_t value = value_of(extent);
        shore_ref at = row_of(extent);
        shore_cells cells = {.datatype = SHORE_UINT64, .data = &value, .size = sizeof value};
        check(shore_put(store, &at, &cells, NULL, NULL));
    }
    check(shore_close(store));
}

static void confirm_count(const char *directory, uint64_t extents)
{
    shore_t *store;
    shore_ref column = row_of(0);
    char *text;
    check(shore_open(&store, directory, NULL));
    check(shore_query(store, &column, &text, NULL));
    check(shore_close(store));

    json_t *description = json_loads(text, 0, NULL);
    if ((uint64_t)json_integer_value(json_object_get(description, "extents")) != extents)
        errx(EXIT_FAILURE, "the column should have %" PRIu64 " extents, but is %s", extents, text);
    json_decref(description);
    shore_free(text);
}

static void time_open(const char *directory, uint64_t extent)
{
    shore_t *store;
    uint64_t value = 0;
    shore_ref at = row_of(extent);
    shore_cells cells = {.data = &value, .capacity = sizeof value};
    struct measurement measurement;

    measurement_start(&measurement);
    check(shore_open(&store, directory, NULL));
    check(shore_get(store, &at, &cells, NULL));
    check(shore_close(store));
    measurement_stop(&measurement);

    if (value != value_of(extent))
        errx(EXIT_FAILURE, "row %" PRIu64 " is not what was put", at.row);
    measurement_print(&measurement, sizeof value);
}

int main(int argc, char **argv)
{
    if (argc == 4 && strcmp(argv[1], "create") == 0) {
        create(argv[2], parse_count(argv[3]));
    } else if (argc == 5 && strcmp(argv[1], "open") == 0) {
        warm_memory(argv[2], parse_count(argv[4]));
        time_open(argv[2], parse_count(argv[3]) / 2);
    } else {
        errx(2, "usage: extents create DIRECTORY COUNT, or extents open DIRECTORY COUNT WARM_BYTES");
    }

    confirm_count(argv[2], parse_count(argv[3]));
    return EXIT_SUCCESS;
}
