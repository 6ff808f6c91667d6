/* The table of functions that the core offers to stages. */
#include "services.h"

#include "arena.h"
#include "cells.h"
#include "element.h"
#include "examine.h"
#include "extent/box.h"
#include "extent/lease.h"
#include "extent/narrow.h"
#include "extent/plan.h"
#include "extent/read.h"
#include "extent/read_stream.h"
#include "extent/rewrite.h"
#include "extent/verify.h"
#include "extent/write.h"
#include "extent/write_stream.h"
#include "store.h"

static shore_status check_backend(const shore_core *core, const char *name)
{
    struct backend *backend;

    return backends_find(&store_of(core)->backends, name, &backend);
}

static void retire_lease(const shore_core *core)
{
    lease_retire(store_of(core));
}

static shore_status settle(const shore_core *core, double age)
{
    SCOPED_ARENA arena = {0};
    shore_location *files = NULL;
    size_t count = 0;
    int64_t through = 0;

    shore_status status = core->catalog->unsynced(core->catalog_instance, &arena, age, &files, &count, &through);
    for (size_t i = 0; status == SHORE_OK && i < count; i++) {
        struct backend *backend;
        status = backends_find(&store_of(core)->backends, files[i].backend, &backend);
        if (status == SHORE_OK)
            status = backend_sync(backend, &files[i].locator);
    }
    if (status != SHORE_OK || (age > 0 && through == 0))
        return status;
    return core->catalog->mark_synced(core->catalog_instance, through);
}

static shore_status remove_bytes(const shore_core *core, const char *name, const shore_locator *locator)
{
    struct backend *backend;

    shore_status status = backends_find(&store_of(core)->backends, name, &backend);
    return status == SHORE_OK ? backend_remove(backend, locator) : status;
}

struct listing {
    shore_arena *arena;
    const char *backend;
    shore_location *files;
    size_t count;
};

static shore_status add_file(void *context, uint64_t writer, uint64_t file)
{
    struct listing *listing = context;

    listing->files = arena_grow(listing->arena, listing->files, listing->count, sizeof *listing->files);
    if (!listing->files)
        return SHORE_NO_MEMORY;
    listing->files[listing->count++] = (shore_location){
        .backend = listing->backend,
        .locator = {.writer = writer, .file = file, .size = SHORE_TO_END},
    };
    return SHORE_OK;
}

static shore_status list_files(const shore_core *core, shore_arena *arena, shore_location **files, size_t *count)
{
    const struct backends *backends = &store_of(core)->backends;
    struct listing listing = {.arena = arena};
    shore_status status = SHORE_OK;

    for (size_t i = 0; status == SHORE_OK && i < backends->count; i++) {
        listing.backend = backends->all[i].name;
        if (backends->all[i].unavailable.status == SHORE_OK)
            status = backend_list(&backends->all[i], add_file, &listing);
    }
    *files = listing.files;
    *count = listing.count;
    return status;
}

const shore_core core_services = {
    .size = sizeof(shore_core),
    .check_cells = cells_check,
    .check_description = cells_check_description,
    .parse_element = element_parse,
    .check_backend = check_backend,
    .plan = plan_pieces,
    .read = read_cells,
    .read_stream = read_stream,
    .verify = verify_extent,
    .write = write_cells,
    .write_stream = write_stream,
    .rewrite = rewrite_cells,
    .each_window = narrow_each_window,
    .intersect = box_intersect,
    .end_writing = write_end,
    .retire_lease = retire_lease,
    .settle = settle,
    .remove = remove_bytes,
    .list_files = list_files,
    .examine = examine_store,
};
