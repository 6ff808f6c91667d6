/* What the fuzz targets share. */
#include "harness.h"

#include <ftw.h>
#include <sys/param.h>

#include "core/error.h"
#include "core/loader.h"

enum {
    OPEN_DIRECTORIES = 8
};

static char directory[] = "/dev/shm/shore-fuzz-XXXXXX";
static struct engine *engine;

void must(shore_status status)
{
    if (status == SHORE_OK)
        return;
    fprintf(stderr, "%s\n", error_message());
    abort();
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place)
{
    (void)facts;
    (void)kind;
    (void)place;
    return remove(path);
}

static void close_engine(void)
{
    engine_close(engine);
    nftw(directory, remove_entry, OPEN_DIRECTORIES, FTW_DEPTH | FTW_PHYS);
}

struct engine *open_engine(void)
{
    if (engine)
        return engine;
    loader_start_from_program();
    must(mkdtemp(directory) ? engine_open(&engine, directory, NULL) : fail(SHORE_IO, "cannot create %s", directory));
    atexit(close_engine);
    return engine;
}

shore_status run(json_t *dictionary, shore_cells *cells)
{
    struct job job = {dictionary, cells};

    shore_status status = dictionary ? engine_run(open_engine(), &job) : SHORE_INVALID;
    json_decref(job.reply);
    json_decref(dictionary);
    return status;
}

shore_status put(const char *column, shore_cells cells, const char *steps)
{
    return run(json_pack("{ss ss ss si sI ss so}", "operation", "put", "doid", "o", "column", column, "row", 0, "rows",
                         (json_int_t)cells.rows, "backend", "native", "process", json_loads(steps, 0, NULL)),
               &cells);
}

shore_status get(const char *column, json_t *options)
{
    json_t *dictionary = json_pack("{ss ss ss si}", "operation", "get", "doid", "o", "column", column, "row", 0);
    shore_cells cells = {0};

    json_object_update_new(dictionary, options);
    shore_status status = run(dictionary, &cells);
    free(cells.data);
    free(cells.offsets);
    return status;
}

uint8_t take_byte(shore_bytes *input)
{
    const uint8_t *first = input->data;

    if (input->size == 0)
        return 0;
    *input = (shore_bytes){first + 1, input->size - 1};
    return *first;
}

static size_t take_number(shore_bytes *input)
{
    size_t low = take_byte(input);

    return low | (size_t)take_byte(input) << 8;
}

shore_bytes damage(shore_bytes sound, shore_bytes input)
{
    size_t cut = take_number(&input);
    size_t size = cut % 4 == 1 && sound.size > 0 ? cut / 4 % sound.size : sound.size;
    uint8_t *bytes = memcpy(malloc(MAX(size, 1)), sound.data, size);

    while (size > 0 && input.size > 0) {
        size_t place = take_number(&input) % size;
        bytes[place] = take_byte(&input);
    }
    return (shore_bytes){bytes, size};
}
