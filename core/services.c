/* The table of functions that the core offers to stages. */
#include "services.h"

#include "arena.h"
#include "cells.h"
#include "clock.h"
#include "element.h"
#include "examine.h"
#include "extent/box.h"
#include "extent/carry.h"
#include "extent/lease.h"
#include "extent/narrow.h"
#include "extent/plan.h"
#include "extent/read.h"
#include "extent/reader.h"
#include "extent/split.h"
#include "extent/verify.h"
#include "extent/walk.h"
#include "extent/write.h"
#include "extent/written.h"
#include "pool.h"
#include "process/marks.h"
#include "process/recipe.h"
#include "process/steps.h"
#include "process/transform.h"
#include "source/align.h"
#include "source/deliver.h"
#include "source/excerpt.h"
#include "source/fetch.h"
#include "source/gather.h"
#include "source/given.h"
#include "source/labels.h"
#include "source/operand.h"
#include "source/pick.h"
#include "source/run_set.h"
#include "source/scan.h"
#include "source/subject.h"
#include "source/write_source.h"
#include "source/write_stream.h"
#include "store.h"

/* Background work leaves a server alone for this many seconds after it has failed. */
#define RESPITE 30.0

static shore_status check_backend(const shore_core *core, const char *name)
{
    struct backend *backend;

    return backends_find(&store_of(core)->backends, name, &backend);
}

static bool is_configured(const shore_core *core, const char *name)
{
    return backends_named(&store_of(core)->backends, name);
}

static shore_status describe_backend(const shore_core *core, const char *name, shore_backend_traits *traits)
{
    struct backend *backend;

    shore_status status = backends_load(&store_of(core)->backends, name, &backend);
    if (status != SHORE_OK)
        return status;

    const shore_backend *descriptor = &backend->descriptor;
    *traits = (shore_backend_traits){backend->name, descriptor->kind, !descriptor->largest_file, descriptor->publish};
    return SHORE_OK;
}

/* A program that only adds cells elsewhere neither loads a backend nor waits for its server for the sake of
 * maintenance. */
static bool is_worth_trying(const shore_core *core, const char *name, bool urgent)
{
    const struct backend *backend = backends_named(&store_of(core)->backends, name);

    if (!backend || backend->state == BACKEND_LEFT_OUT)
        return false;
    if (!urgent && backend->state != BACKEND_READY && !store_of(core)->made_work)
        return false;
    return urgent || backend->failed_at == 0 || clock_now() > backend->failed_at + RESPITE;
}

static void retire_lease(const shore_core *core)
{
    lease_retire(store_of(core));
}

static shore_status settle(const shore_core *core, double age)
{
    AUTO_ARENA arena = {0};
    shore_location *files = NULL;
    size_t count = 0;
    int64_t through = 0;

    shore_status status = core->catalog->unsynced(core->catalog_instance, &arena, age, &files, &count, &through);
    for (size_t i = 0; status == SHORE_OK && i < count; i++) {
        struct backend *backend;
        status = backends_find(&store_of(core)->backends, files[i].backend, &backend);
        if (status == SHORE_OK)
            status = backend_sync(backend, &files[i].locator);
        else if (backend && backend->state == BACKEND_LEFT_OUT)
            status = SHORE_OK; /* and the catalogue now passes over it too */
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

static shore_status add_file(void *context, const shore_locator *file)
{
    struct listing *listing = context;

    listing->files = arena_grow(listing->arena, listing->files, listing->count, sizeof *listing->files);
    if (!listing->files)
        return SHORE_NO_MEMORY;
    listing->files[listing->count++] = (shore_location){.backend = listing->backend, .locator = *file};
    return SHORE_OK;
}

static shore_status list_files(const shore_core *core, shore_arena *arena, const char *name, shore_location **files,
                               size_t *count)
{
    struct listing listing = {arena, name};
    struct backend *backend;

    shore_status status = backends_find(&store_of(core)->backends, name, &backend);
    if (status == SHORE_OK)
        status = backend_list(backend, add_file, &listing);
    *files = listing.files;
    *count = listing.count;
    return status;
}

static shore_status publish(const shore_core *core, const char *backend_name, const char *name,
                            const shore_mapped_column *columns, size_t count, char *path, size_t size)
{
    struct backend *backend;

    shore_status status = backends_find(&store_of(core)->backends, backend_name, &backend);
    return status == SHORE_OK ? backend_publish(backend, name, columns, count, path, size) : status;
}

static shore_status share(const shore_core *core, size_t count, pool_step *step, void *context)
{
    return pool_run(store_of(core)->crew, count, step, context);
}

static unsigned width(const shore_core *core)
{
    return pool_width(store_of(core)->crew);
}

static shore_status fetch(const shore_core *core, const shore_source *source, const shore_range *region,
                          shore_cells *cells)
{
    return fetch_region(store_of(core), source, region, cells);
}

static size_t cut(const shore_range *region, uint32_t axes, const uint64_t *grain, uint64_t most_elements, size_t index,
                  shore_range *positions)
{
    struct split split = split_region(region, axes, grain, most_elements, 1);
    struct part part = split_part(&split, index);

    memcpy(positions, part.positions, axes * sizeof *positions);
    return split.parts;
}

static void copy_part(uint32_t axes, size_t element_size, const shore_range *part, const shore_range *from,
                      const void *source, const shore_range *to, void *target)
{
    struct walk walk;

    walk_between(&walk, axes, part, from, to);
    walk_copy(&walk, element_size, source, target);
}

static shore_status find_processor(const shore_core *core, const char *name, shore_worker *worker)
{
    return processors_find(store_of(core)->processors, name, worker);
}

static shore_status sort_steps(const shore_core *core, json_t *given, const char *column, unsigned manner,
                               const shore_steps *steps)
{
    return steps_sort(store_of(core)->processors, given, column, manner, steps);
}

static shore_status inherit_steps(const shore_core *core, const shore_view *view, json_t *storing)
{
    return steps_inherit(store_of(core)->processors, view, storing);
}

const shore_core core_services = {
    .size = sizeof(shore_core),
    .check_cells = cells_check,
    .check_description = cells_check_description,
    .parse_element = element_parse,
    .check_backend = check_backend,
    .is_configured = is_configured,
    .describe_backend = describe_backend,
    .is_worth_trying = is_worth_trying,
    .plan = plan_pieces,
    .read = read_cells,
    .scan = scan_cells,
    .verify = verify_extent,
    .write = write_cells,
    .write_stream = write_stream,
    .write_source = write_source,
    .carry = carry_extent,
    .sync_carried = carry_sync,
    .each_window = narrow_each_window,
    .each_written = written_each,
    .intersect = box_intersect,
    .end_writing = write_end,
    .retire_lease = retire_lease,
    .settle = settle,
    .remove = remove_bytes,
    .list_files = list_files,
    .publish = publish,
    .examine = examine_store,
    .open_excerpt = excerpt_open,
    .open_given = given_open,
    .deliver = deliver,
    .share = share,
    .find_processor = find_processor,
    .sort_steps = sort_steps,
    .inherit_steps = inherit_steps,
    .check_steps = recipe_prepare,
    .describe_missing = marks_describe,
    .find_marks = marks_find,
    .read_index = reader_fetch_index,
    .open_subject = subject_open,
    .open_operand = operand_open,
    .align = align_source,
    .transform = transform_source,
    .pick = pick_indices,
    .relabel = labels_renew,
    .make_set = run_set_make,
    .rows_in_fragment = gather_find_rows,
    .gather = gather_source,
    .fetch = fetch,
    .cut = cut,
    .copy_part = copy_part,
    .width = width,
};
