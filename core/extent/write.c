/* Writes cells to a backend as checksummed extents, which are garbage until the catalogue commits them. */
#include "write.h"

#include <sys/param.h>

#include "../arena.h"
#include "../cells.h"
#include "../pool.h"
#include "checksum.h"
#include "lease.h"
#include "split.h"

/* A thread is given no less than this to write. */
#define LEAST_SHARE SHORE_KIB(512)

/* An extent to be, and where its cells lie among those given. */
struct draft {
    shore_extent *extent;
    uint64_t *checksums;
    struct part part;
};

struct writer {
    struct store *store;
    shore_writing *writing;
    struct backend *backend;
    const shore_cells *cells;
    const shore_range *box;
    struct draft *drafts;
    size_t count;
};

static shore_status add_draft(struct writer *writer, const struct part *part, uint64_t size)
{
    shore_arena *arena = writer->writing->arena;
    const shore_cells *cells = writer->cells;

    writer->drafts = arena_grow(arena, writer->drafts, writer->count, sizeof *writer->drafts);
    shore_extent *extent = arena_allocate(arena, sizeof *extent);
    shore_range *box = arena_allocate(arena, cells->ndim * sizeof *box);
    uint64_t *checksums = arena_allocate(arena, howmany(size, CHECKSUM_BLOCK_SIZE) * sizeof *checksums);
    if (!writer->drafts || !extent || !box || !checksums)
        return SHORE_NO_MEMORY;

    part_select(part, writer->box, cells->ndim, box);
    *extent = (shore_extent){
        .backend = writer->backend->name,
        .rows = part->run.rows,
        .ndim = cells->ndim,
        .box = box,
        .size = size,
        .block_size = CHECKSUM_BLOCK_SIZE,
        .checksums = checksums,
        .variable = shore_datatype_size(cells->datatype) == 0,
        .durable = backend_is_durable(writer->backend, writer->writing->durable),
    };
    arc4random_buf(&extent->identity, sizeof extent->identity);
    writer->drafts[writer->count++] = (struct draft){extent, checksums, *part};
    return SHORE_OK;
}

static uint64_t largest_extent(const struct writer *writer)
{
    uint64_t largest_file = writer->backend->descriptor.largest_file;

    return largest_file ? MIN(largest_file, LARGEST_EXTENT) : LARGEST_EXTENT;
}

/* A file system takes one write to a file at a time, so only separate extents can be written side by side. */
static shore_status draft_fixed(struct writer *writer, uint64_t rows, size_t element_size)
{
    const shore_cells *cells = writer->cells;
    unsigned lanes = (unsigned)MIN(pool_width(writer->store->pool), MAX(cells->size / LEAST_SHARE, 1));
    struct split split = split_rows(rows, writer->box, cells->ndim, largest_extent(writer) / element_size, lanes);
    shore_status status = SHORE_OK;

    for (size_t i = 0; status == SHORE_OK && i < split.parts; i++) {
        struct part part = split_part(&split, i);
        status = add_draft(writer, &part, part.elements * element_size);
    }
    return status;
}

static uint64_t variable_size(const shore_cells *cells, uint64_t first_element, uint64_t elements)
{
    return (elements + 1) * sizeof(uint64_t) + cells->offsets[first_element + elements] - cells->offsets[first_element];
}

static shore_status draft_variable(struct writer *writer, uint64_t rows)
{
    const shore_cells *cells = writer->cells;
    uint64_t per_row = cells_per_row(cells);
    shore_status status = SHORE_OK;
    struct part part = {0};

    for (uint32_t axis = 0; axis < cells->ndim; axis++)
        part.positions[axis] = (shore_range){0, cells->shape[axis], 1};
    while (status == SHORE_OK && part.run.row + part.run.rows < rows) {
        part.run = (shore_run){part.run.row + part.run.rows, 1};
        part.first_element = part.run.row * per_row;
        while (part.run.row + part.run.rows < rows &&
               variable_size(cells, part.first_element, (part.run.rows + 1) * per_row) <= largest_extent(writer))
            part.run.rows++;
        part.elements = part.run.rows * per_row;
        status = add_draft(writer, &part, variable_size(cells, part.first_element, part.elements));
    }
    return status;
}

/* The stored form of strings and bytes: offsets that start at 0, then the content. */
static void *pack_variable(const shore_cells *cells, const struct draft *draft)
{
    const uint64_t *given = cells->offsets + draft->part.first_element;
    uint64_t elements = draft->part.elements;

    uint64_t *packed = cells_allocate(draft->extent->size);
    if (!packed)
        return NULL;
    for (uint64_t i = 0; i <= elements; i++)
        packed[i] = given[i] - given[0];
    if (given[elements] > given[0])
        memcpy(packed + elements + 1, (char *)cells->data + given[0], given[elements] - given[0]);
    return packed;
}

shore_payload write_payload(const shore_extent *extent, shore_datatype datatype, const void *data)
{
    shore_payload payload = {data, extent->size, extent->durable, extent->size, {SHORE_UINT8}};

    if (!extent->variable) {
        payload.rows = extent->rows;
        payload.layout = shore_layout_of_box(&(shore_layout){datatype, extent->ndim}, extent->box);
    }
    return payload;
}

static shore_status write_draft(void *context, size_t index)
{
    const struct writer *writer = context;
    const struct draft *draft = &writer->drafts[index];
    const shore_cells *cells = writer->cells;
    shore_extent *extent = draft->extent;
    shore_locator locator;

    SHORE_AUTO_FREE char *packed = extent->variable ? pack_variable(cells, draft) : NULL;
    if (extent->variable && !packed)
        return SHORE_NO_MEMORY;
    const char *data =
        packed ? packed : (char *)cells->data + draft->part.first_element * shore_datatype_size(cells->datatype);

    shore_payload payload = write_payload(extent, cells->datatype, data);
    shore_status status = backend_write(writer->backend, writer->writing->written.writer, &payload, &locator);
    if (status != SHORE_OK)
        return status;
    extent->locator = locator;

    /* The write has just brought the cells into the cache. */
    for (uint64_t block = 0, done = 0; done < extent->size; block++, done += extent->block_size)
        draft->checksums[block] =
            checksum_block(extent->identity, block, data + done, MIN(extent->block_size, extent->size - done));
    return SHORE_OK;
}

/* Places each extent's rows where the runs say that they go. */
static shore_status place_drafts(const struct writer *writer, const shore_run *runs)
{
    shore_written *written = &writer->writing->written;
    uint64_t run_start = 0; /* among the rows given */

    for (const struct draft *draft = writer->drafts; draft < writer->drafts + writer->count; draft++) {
        for (uint64_t skip = 0; skip < draft->part.run.rows;) {
            uint64_t row = draft->part.run.row + skip;
            for (; row >= run_start + runs->rows; runs++)
                run_start += runs->rows;

            shore_placement *placements =
                arena_grow(writer->writing->arena, written->placements, written->count, sizeof *placements);
            if (!placements)
                return SHORE_NO_MEMORY;
            uint64_t rows = MIN(draft->part.run.rows - skip, run_start + runs->rows - row);
            placements[written->count++] = (shore_placement){draft->extent, runs->row + row - run_start, rows, skip};
            written->placements = placements;
            skip += rows;
        }
    }
    return SHORE_OK;
}

shore_status write_blame(shore_writing *writing, shore_status status)
{
    writing->refused = status != SHORE_OK && status != SHORE_NO_MEMORY;
    return status;
}

shore_status write_begin(struct store *store, shore_writing *writing, struct backend **backend)
{
    shore_status status = write_blame(writing, backends_find(&store->backends, writing->backend, backend));

    if (status == SHORE_OK && !writing->lease)
        status = lease_acquire(store, *backend, &writing->lease);
    if (status == SHORE_OK)
        writing->written.writer = writing->lease->writer;
    return status;
}

shore_status write_cells(const shore_core *core, shore_writing *writing, const shore_cells *cells,
                         const shore_range *box, const shore_run *runs, size_t count)
{
    struct writer writer = {.store = store_of(core), .writing = writing, .cells = cells, .box = box};
    uint64_t rows = 0;

    for (size_t i = 0; i < count; i++)
        rows += runs[i].rows;
    if (rows == 0 || cells_per_row(cells) == 0)
        return SHORE_OK;

    shore_status status = write_begin(writer.store, writing, &writer.backend);
    if (status != SHORE_OK)
        return status;

    size_t element_size = shore_datatype_size(cells->datatype);
    status = element_size ? draft_fixed(&writer, rows, element_size) : draft_variable(&writer, rows);
    if (status == SHORE_OK)
        status = place_drafts(&writer, runs);
    if (status != SHORE_OK)
        return status;
    return write_blame(writing, pool_run(writer.store->pool, writer.count, write_draft, &writer));
}

void write_end(const shore_core *core, shore_writing *writing, shore_status outcome)
{
    /* After an I/O error the commit may yet turn out to have happened, so the collector decides. It also takes over
     * what would mean waiting for a server that has just failed. */
    bool discard = outcome != SHORE_OK && outcome != SHORE_IO;
    uint64_t bytes = 0;

    if (!writing->lease)
        return;
    for (size_t i = 0; i < writing->written.count; i++) {
        const shore_placement *placement = &writing->written.placements[i];
        if (placement->skip > 0 || placement->extent->locator.size == 0)
            continue;
        bytes += placement->extent->size;
        if (discard && writing->lease->backend->failed_at == 0)
            backend_remove(writing->lease->backend, &placement->extent->locator);
    }
    lease_release(store_of(core), writing->lease, bytes, outcome == SHORE_OK);
    writing->lease = NULL;
}
