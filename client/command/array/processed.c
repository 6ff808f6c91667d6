/* Holds the result of a get with `where`, a level or steps. */
#include "processed.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>

#include "boxes.h"
#include "client/files.h"
#include "files/temporary.h"

static shore_status get_rows(const struct window *stored, json_t *options, uint64_t rows, shore_cells *cells)
{
    json_auto_t *merged = json_pack("{sb}", "verbatim", false);
    struct window window = *stored;
    shore_box box = window_whole(stored);

    if (json_object_update(merged, stored->options) != 0 || json_object_update(merged, options) != 0)
        return fail_memory();
    window.options = merged;
    box.count[0] = rows;
    return window_get_cells(&window, &box, cells);
}

/* A step that fails on no rows is a step all the same. */
bool processed_by_default(const struct window *stored)
{
    json_auto_t *options = json_object();
    shore_cells none = {0};

    shore_status status = get_rows(stored, options, 0, &none);
    json_auto_t *reply = library_reply();
    shore_free(none.data);
    shore_free(none.offsets);
    return status != SHORE_OK || !reply || json_object_get(reply, "processed");
}

/* The space is taken first, since a write to a mapping cannot report a full disk. */
static shore_status map_file(struct processed *processed, size_t size)
{
    AUTO_DESCRIPTOR file = -1;

    shore_status status = temporary_file(&file);
    if (status != SHORE_OK)
        return status;

    int number = posix_fallocate(file, 0, (off_t)size);
    void *memory = number ? MAP_FAILED : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (memory == MAP_FAILED)
        return fail_errno(number ? number : errno, "cannot hold the result in %s ($TMPDIR)", temporary_directory());
    processed->memory = memory;
    processed->mapped = size;
    return SHORE_OK;
}

static shore_status get_into(struct processed *processed, const struct window *stored, json_t *options, size_t size)
{
    processed_clear(processed);
    if (size <= BOX_BYTES && !(processed->memory = malloc(size)))
        return fail_memory();

    shore_status status = processed->memory ? SHORE_OK : map_file(processed, size);
    processed->cells = (shore_cells){.data = processed->memory, .capacity = size};
    return status == SHORE_OK ? get_rows(stored, options, stored->box.count[0], &processed->cells) : status;
}

shore_status processed_get(struct processed *processed, const struct window *stored, json_t *options)
{
    const shore_cells *cells = &processed->cells;
    struct window *window = &processed->window;

    /* Writers may make it larger again. */
    shore_status status = get_into(processed, stored, options, BOX_BYTES);
    while (status == SHORE_TOO_SMALL && cells->size > cells->capacity)
        status = get_into(processed, stored, options, cells->size);
    if (status != SHORE_OK)
        return status;

    *window =
        (struct window){stored->store, stored->doid, stored->column, stored->options, cells->datatype, .held = cells};
    window->box = (shore_box){cells->ndim + 1, {stored->box.start[0]}, {cells->rows}};
    memcpy(window->box.count + 1, cells->shape, cells->ndim * sizeof *cells->shape);
    return SHORE_OK;
}

void processed_clear(struct processed *processed)
{
    shore_free(processed->cells.offsets);
    if (processed->mapped)
        munmap(processed->memory, processed->mapped);
    else
        free(processed->memory);
    *processed = (struct processed){0};
}
