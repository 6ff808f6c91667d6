/* Takes the bytes of extents to another backend as they are, so that their checksums and placements stay. */
#include "carry.h"

#include "../arena.h"
#include "../cells.h"
#include "lease.h"
#include "reader.h"
#include "write.h"

static shore_status read_whole(const struct store *store, const shore_extent *extent, void *bytes)
{
    struct reader reader;

    shore_status status = reader_open(&reader, store, extent);
    if (status == SHORE_OK)
        status = reader_fetch(&reader, 0, bytes, extent->size);
    reader_close(&reader);
    return status;
}

static shore_extent *add_twin(shore_writing *writing, const shore_extent *extent, const struct backend *backend)
{
    shore_written *written = &writing->written;
    shore_extent *twin = arena_duplicate(writing->arena, extent, sizeof *extent);
    shore_placement *placements = arena_grow(writing->arena, written->placements, written->count, sizeof *placements);

    if (!twin || !placements)
        return NULL;
    twin->backend = backend->name;
    twin->copy_backend = NULL;
    twin->locator = (shore_locator){0};
    twin->durable = backend_is_durable(backend, writing->durable);
    placements[written->count++] = (shore_placement){twin, 0, twin->rows};
    written->placements = placements;
    return twin;
}

shore_status carry_extent(const shore_core *core, shore_writing *writing, const shore_extent *extent,
                          shore_datatype datatype)
{
    struct store *store = store_of(core);
    SHORE_AUTO_FREE void *bytes = cells_allocate(extent->size);
    struct backend *backend = NULL;
    shore_locator locator;

    shore_status status = bytes ? read_whole(store, extent, bytes) : SHORE_NO_MEMORY;
    if (status == SHORE_OK)
        status = write_begin(store, writing, &backend);
    if (status != SHORE_OK)
        return status;

    shore_extent *twin = add_twin(writing, extent, backend);
    if (!twin)
        return SHORE_NO_MEMORY;
    shore_payload payload = write_payload(twin, datatype, bytes);
    status = backend_write(backend, writing->written.writer, &payload, &locator);
    if (status == SHORE_OK) {
        twin->locator = locator;
        status = read_whole(store, twin, bytes);
    }
    return write_blame(writing, status);
}

shore_status carry_sync(const shore_core *core, shore_writing *writing)
{
    const shore_written *written = &writing->written;
    shore_status status = SHORE_OK;

    (void)core;
    for (size_t i = 0; status == SHORE_OK && i < written->count; i++) {
        const shore_locator *locator = &written->placements[i].extent->locator;
        if (i + 1 == written->count || written->placements[i + 1].extent->locator.file != locator->file)
            status = backend_sync(writing->lease->backend, locator);
    }
    return write_blame(writing, status);
}
