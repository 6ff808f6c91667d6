/* Reads all of an extent, to find its damaged rows. */
#include "verify.h"

#include <sys/param.h>

#include "../arena.h"
#include "reader.h"

static shore_status add_damage(shore_arena *arena, const struct reader *reader, shore_damage **damage, size_t *count)
{
    shore_damage *last = *count > 0 ? &(*damage)[*count - 1] : NULL;
    shore_run run = reader_failed_rows(reader);

    if (last && last->extent == reader->extent->id && run.row <= last->run.row + last->run.rows) {
        uint64_t end = MAX(last->run.row + last->run.rows, run.row + run.rows);
        last->run.row = MIN(last->run.row, run.row);
        last->run.rows = end - last->run.row;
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
    struct reader reader;

    shore_status status = reader_open(&reader, store_of(core), extent);
    if (status != SHORE_OK)
        return status;

    uint64_t size = MIN(reader_chunk_size(reader.backend), extent->size);
    SHORE_AUTO_FREE char *buffer = malloc(size);
    if (!buffer)
        return fail_memory();
    for (uint64_t offset = 0, end; status == SHORE_OK && offset < extent->size; offset = end) {
        end = MIN(offset + size, extent->size);
        status = reader_fetch(&reader, offset, buffer, end - offset);
        if (status == SHORE_DAMAGED) {
            status = add_damage(arena, &reader, damage, count);
            end = reader.failed_offset + reader.failed_size;
        }
    }
    reader_close(&reader);
    return status;
}
