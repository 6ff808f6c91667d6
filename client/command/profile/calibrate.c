/* Seeds a store's profile with random writes, as in section 4.10.2 of the SHORE thesis.
 *
 * An array has a random datatype and one to three axes of 100 to 1,000 elements. Such sizes crowd into a few classes
 * and reach 16 GB, so arrays are drawn until one falls into each class. All backends get the same ones, in turns.
 */
#include "calibrate.h"

#include <sys/param.h>

#include <shore/builtin/json.h>

#include "client/library.h"
#include "output.h"

#define DOID "calibration"
#define SMALLEST_CLASS 128

/* A class gets as many puts on each backend as make up this size, within the bounds below. */
#define BYTES_PER_CLASS SHORE_MIB(256)

enum {
    FEWEST_PUTS = 5,
    MOST_PUTS = 16,
    GETS = 3,
    MOST_AXES = 3,
    SHORTEST_AXIS = 100,
    LONGEST_AXIS = 1000
};

struct trial {
    shore_t *store;
    json_t *backends; /* those that have not failed */
    shore_cells cells;
};

static shore_cells draw_array(uint64_t least, void *data)
{
    for (;;) {
        shore_cells cells = {SHORE_INT8 + arc4random_uniform(SHORE_COMPLEX128 - SHORE_BOOL),
                             1 + arc4random_uniform(MOST_AXES), .data = data};

        cells.size = shore_datatype_size(cells.datatype);
        for (uint32_t axis = 0; axis < cells.ndim; axis++) {
            cells.shape[axis] = SHORTEST_AXIS + arc4random_uniform(LONGEST_AXIS - SHORTEST_AXIS + 1);
            cells.size *= cells.shape[axis];
        }
        if (cells.size >= least && cells.size < 2 * least)
            return cells;
    }
}

static shore_status put_row(const struct trial *trial, const char *backend, uint64_t row)
{
    return library_put(trial->store, &(shore_ref){DOID, backend, row, 1}, &trial->cells, NULL,
                       json_pack("{sb ss}", "draft", true, "backend", backend));
}

static shore_status get_row(const struct trial *trial, const char *backend, uint64_t row)
{
    shore_cells cells = {.data = trial->cells.data, .capacity = trial->cells.size};

    return library_get(trial->store, &(shore_ref){DOID, backend, row, 1}, &cells, json_pack("{sb}", "draft", true));
}

static void take_turns(struct trial *trial, shore_status (*call)(const struct trial *, const char *, uint64_t),
                       uint64_t row)
{
    for (size_t i = 0; i < json_array_size(trial->backends);) {
        const char *backend = json_string_value(json_array_get(trial->backends, i));

        if (call(trial, backend, row) == SHORE_OK) {
            i++;
            continue;
        }
        output_warning("\"%s\" is left out from %s on: %s", backend, output_size((double)trial->cells.size).text,
                       error_message());
        json_array_remove(trial->backends, i);
    }
}

/* The gets go backwards, so that none is read ahead. */
static shore_status measure_class(struct trial *trial)
{
    uint64_t puts = MAX(MIN(BYTES_PER_CLASS / trial->cells.size, MOST_PUTS), FEWEST_PUTS);

    for (uint64_t row = 0; row < puts; row++)
        take_turns(trial, put_row, row);
    for (uint64_t row = GETS; row-- > 0;)
        take_turns(trial, get_row, row);

    shore_status status = library_delete(trial->store, DOID, NULL, json_pack("{sb}", "draft", true));
    return status == SHORE_NOT_FOUND ? SHORE_OK : status;
}

shore_status calibrate(shore_t *store, json_t *backends, uint64_t largest)
{
    json_auto_t *left = shore_json_copy(backends);
    SHORE_AUTO_FREE unsigned short *data = malloc(largest);
    struct trial trial = {store, left};
    unsigned short seed[3] = {0};
    shore_status status = SHORE_OK;

    if (!left || !data)
        return fail_memory();
    for (size_t i = 0; i < largest / sizeof *data; i++)
        data[i] = (unsigned short)nrand48(seed);

    for (uint64_t least = SMALLEST_CLASS; status == SHORE_OK && 2 * least <= largest; least *= 2) {
        output_progress("calibrating", (double)least / (double)largest, 0);
        trial.cells = draw_array(least, data);
        status = measure_class(&trial);
        if (status == SHORE_OK && json_array_size(left) == 0 && least == SMALLEST_CLASS)
            return fail(SHORE_IO, "no backend took a put");
    }
    return status;
}
