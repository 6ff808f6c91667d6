/* Reads all of an extent, to find its damaged rows. */
#include "verify.h"

#include <sys/param.h>

#include "../arena.h"
#include "reader.h"

#define BUFFER_SIZE SHORE_KIB(256)

static shore_status add_damage(shore_arena *arena, const struct reader *reader, shore_damage **damage, size_t *count)
{
    shore_damage *last = *count > 0 ? &(*damage)[*count - 1] : NULL;
    shore_run run = reader_failed_rows(reader);

    if (last && last->extent == reader->extent->id && run.row <= last->run.row + last->run.rows) {
        last->run.rows = run.row + run.rows - last->run.row;
        return SHORE_OK;
    }

    const char *error = arena_duplicate(arena, error_message(), strlen(error_message()) + 1);
    shore_damage *list = arena_grow(arena, *damage, *count, sizeof *list);
    if (!error || !list)
        return SHORE_NO_MEMORY;
    list[(*count)++] = (shore_damage){reader->extent->id, run, error};
    *damage = list;
    return SHORE_OK;
}

shore_status verify_extent(const shore_core *core, shore_arena *arena, const shore_extent *extent,
                           shore_damage **damage, size_t *count)
{
    SHORE_AUTO_FREE char *buffer = malloc(MIN(BUFFER_SIZE, extent->size));
    struct reader reader;

    if (!buffer)
        return fail_memory();
    shore_status status = reader_open(&reader, store_of(core), extent);
    for (uint64_t offset = 0, end; status == SHORE_OK && offset < extent->size; offset = end) {
        end = MIN(offset + BUFFER_SIZE, extent->size);
        status = reader_fetch(&reader, offset, buffer, end - offset);
        if (status == SHORE_DAMAGED) {
            status = add_damage(arena, &reader, damage, count);
            end = reader.failed_offset + reader.failed_size;
        }
    }
    reader_close(&reader);
    return status;
}
