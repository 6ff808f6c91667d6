/* Writes cells to a backend as checksummed extents, which are garbage until the catalogue commits them. */
#include "write.h"

#include <sys/param.h>

#include "../arena.h"
#include "../cells.h"
#include "../pool.h"
#include "box.h"
#include "checksum.h"
#include "encode.h"
#include "lease.h"
#include "split.h"

/* A thread is given no less than this to write. */
#define LEAST_SHARE SHORE_KIB(512)

/* Building an index takes several times the memory of a number for each row. */
#define MOST_INDEXED_ROWS (UINT64_C(1) << 20)

/* An extent to be, and where its cells lie among those given. */
struct draft {
    shore_extent *extent;
    uint64_t row;
    uint64_t first_element;
    bool contiguous;
};

struct writer {
    struct store *store;
    shore_writing *writing;
    struct backend *backend;
    const shore_cells *cells;
    shore_range region[SHORE_COLUMN_AXES]; /* of the cells, with their rows from 0 */
    struct draft *drafts;
    size_t count;
    pthread_mutex_t arena_mutex;
    atomic_bool refused; /* by the backend, and not by a step */
};

static shore_status add_draft(struct writer *writer, const struct part *part, uint64_t size)
{
    shore_arena *arena = writer->writing->arena;
    const shore_cells *cells = writer->cells;

    writer->drafts = arena_grow(arena, writer->drafts, writer->count, sizeof *writer->drafts);
    shore_extent *extent = arena_allocate(arena, sizeof *extent);
    const shore_range *box = arena_duplicate(arena, part->region + 1, cells->ndim * sizeof *box);
    if (!writer->drafts || !extent || !box)
        return SHORE_NO_MEMORY;

    *extent = (shore_extent){
        .backend = writer->backend->name,
        .rows = part->region[0].count,
        .ndim = cells->ndim,
        .box = box,
        .size = size,
        .raw_size = size,
        .block_size = CHECKSUM_BLOCK_SIZE,
        .variable = shore_datatype_size(cells->datatype) == 0,
        .durable = backend_is_durable(writer->backend, writer->writing->durable),
    };
    arc4random_buf(&extent->identity, sizeof extent->identity);
    writer->drafts[writer->count++] =
        (struct draft){extent, part->region[0].start, part->first_element, part->contiguous};
    return SHORE_OK;
}

static uint64_t largest_extent(const struct writer *writer)
{
    uint64_t largest_file = writer->backend->descriptor.largest_file;

    return largest_file ? MIN(largest_file, LARGEST_EXTENT) : LARGEST_EXTENT;
}

const uint64_t *write_tile(const shore_writing *writing)
{
    const struct shore_recipe *recipe = writing->recipe;

    return recipe && recipe->arrangement.tiled && !writing->by_rows ? recipe->arrangement.tile : NULL;
}

/* A file system takes one write to a file at a time, so only separate extents can be written side by side. But a reader
 * of tiles pays for each extent, so their threads share one instead. Two batches divide the threads between them. */
static shore_status draft_fixed(struct writer *writer, size_t element_size)
{
    const shore_cells *cells = writer->cells;
    const struct shore_recipe *recipe = writer->writing->recipe;
    const uint64_t *tile = write_tile(writer->writing);
    unsigned threads = pool_width(writer->store->pool) / (writer->writing->batch ? 2 : 1);
    unsigned lanes = tile ? 1 : (unsigned)MAX(MIN(threads, cells->size / LEAST_SHARE), 1);
    uint64_t most = largest_extent(writer) / element_size;
    shore_status status = SHORE_OK;

    if (recipe && recipe->index.worker.processor)
        most = MIN(most, MOST_INDEXED_ROWS);
    struct split split = split_region(writer->region, 1 + cells->ndim, tile, most, lanes);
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

static shore_status draft_variable(struct writer *writer)
{
    const shore_cells *cells = writer->cells;
    uint64_t per_row = cells_per_row(cells);
    uint64_t all_rows = writer->region[0].count;
    shore_status status = SHORE_OK;

    for (uint64_t row = 0, rows; status == SHORE_OK && row < all_rows; row += rows) {
        struct part part = {.first_element = row * per_row, .contiguous = true};

        rows = 1;
        while (row + rows < all_rows &&
               variable_size(cells, part.first_element, (rows + 1) * per_row) <= largest_extent(writer))
            rows++;
        region_make((shore_range){row, rows, 1}, writer->region + 1, cells->ndim, part.region);
        status = add_draft(writer, &part, variable_size(cells, part.first_element, rows * per_row));
    }
    return status;
}

/* The plain form of strings and bytes: offsets that start at 0, then the content. */
static void *pack_variable(const shore_cells *cells, const struct draft *draft)
{
    const uint64_t *given = cells->offsets + draft->first_element;
    uint64_t elements = draft->extent->rows * cells_per_row(cells);

    uint64_t *packed = cells_allocate(draft->extent->raw_size);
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

    if (!extent->variable && shore_is_plain(extent)) {
        payload.rows = extent->rows;
        payload.layout = shore_layout_of_box(&(shore_layout){datatype, extent->ndim}, extent->box);
    }
    return payload;
}

static shore_status encode_draft(const struct writer *writer, const struct draft *draft, const char *packed,
                                 struct encoded *encoded)
{
    const shore_cells *cells = writer->cells;
    size_t element_size = shore_datatype_size(cells->datatype);
    shore_range region[SHORE_COLUMN_AXES];
    struct raw_cells raw = {SHORE_UINT8, packed, NULL, packed};

    if (!packed) {
        const char *data = cells->data;
        region_make((shore_range){0, draft->extent->rows, 1}, writer->region + 1, cells->ndim, region);
        raw = (struct raw_cells){cells->datatype, data + draft->row * cells_per_row(cells) * element_size, region,
                                 draft->contiguous ? data + draft->first_element * element_size : NULL};
    }
    encoded->data = raw.contiguous;
    if (!writer->writing->recipe)
        return SHORE_OK;
    return encode_extent(writer->store, writer->writing->recipe, &raw, draft->extent, encoded);
}

/* Gives the extent what outlasts its encoding, and returns room for its checksums. */
static uint64_t *keep_form(struct writer *writer, shore_extent *extent, const struct encoded *encoded)
{
    SHORE_LOCKED(&writer->arena_mutex);
    shore_arena *arena = writer->writing->arena;
    shore_bytes tiling = encoded->tiling;
    shore_bytes statistics = encoded->statistics;

    uint64_t *checksums = arena_allocate(arena, howmany(extent->size, extent->block_size) * sizeof *checksums);
    extent->checksums = checksums;
    extent->tiling = (shore_bytes){arena_duplicate(arena, tiling.data, tiling.size), tiling.size};
    extent->statistics = (shore_bytes){arena_duplicate(arena, statistics.data, statistics.size), statistics.size};
    return extent->tiling.data && extent->statistics.data ? checksums : NULL;
}

/* The checksums of an extent, as far as they have been computed. */
struct digest {
    struct shore_digest base; /* first */
    const shore_extent *extent;
    const char *data;
    uint64_t *checksums;
    uint64_t blocks;
};

static void advance_digest(struct shore_digest *base, uint64_t end)
{
    struct digest *digest = (struct digest *)base;
    const shore_extent *extent = digest->extent;

    for (uint64_t at; (at = digest->blocks * extent->block_size) < MIN(end, extent->size); digest->blocks++)
        digest->checksums[digest->blocks] = checksum_block(extent->identity, digest->blocks, digest->data + at,
                                                           MIN(extent->block_size, extent->size - at));
}

static shore_status write_draft(void *context, size_t index)
{
    struct writer *writer = context;
    const struct draft *draft = &writer->drafts[index];
    shore_extent *extent = draft->extent;
    AUTO_ENCODED encoded = {0};
    shore_locator locator;

    SHORE_AUTO_FREE char *packed = extent->variable ? pack_variable(writer->cells, draft) : NULL;
    shore_status status = extent->variable && !packed ? SHORE_NO_MEMORY : encode_draft(writer, draft, packed, &encoded);
    if (status != SHORE_OK)
        return status;
    struct digest digest = {{advance_digest}, extent, encoded.data, keep_form(writer, extent, &encoded)};
    if (!digest.checksums)
        return SHORE_NO_MEMORY;

    shore_payload payload = write_payload(extent, writer->cells->datatype, encoded.data);
    payload.digest = &digest.base;
    status = backend_write(writer->backend, writer->writing->written.writer, &payload, &locator);
    if (status != SHORE_OK) {
        writer->refused = true;
        return status;
    }
    extent->locator = locator;
    advance_digest(&digest.base, extent->size);
    return SHORE_OK;
}

/* A place among the rows of some runs. */
struct place {
    const shore_run *run;
    uint64_t start; /* the rows in the runs before it */
};

static void advance(struct place *place, uint64_t row)
{
    for (; row >= place->start + place->run->rows; place->run++)
        place->start += place->run->rows;
}

/* Places each extent's rows where the runs say that they go. The cells start with the row `first` of those. */
static shore_status place_drafts(const struct writer *writer, const shore_run *runs, uint64_t first)
{
    shore_written *written = &writer->writing->written;
    struct place begun = {runs};

    for (const struct draft *draft = writer->drafts; draft < writer->drafts + writer->count; draft++) {
        advance(&begun, first + draft->row);
        struct place place = begun;

        for (uint64_t skip = 0; skip < draft->extent->rows;) {
            uint64_t row = first + draft->row + skip;
            advance(&place, row);

            shore_placement *placements =
                arena_grow(writer->writing->arena, written->placements, written->count, sizeof *placements);
            if (!placements)
                return SHORE_NO_MEMORY;
            uint64_t rows = MIN(draft->extent->rows - skip, place.start + place.run->rows - row);
            placements[written->count++] =
                (shore_placement){draft->extent, place.run->row + row - place.start, rows, skip};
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

shore_status write_part(const shore_core *core, shore_writing *writing, const shore_cells *cells,
                        const shore_range *box, const shore_run *runs, shore_run given)
{
    struct writer writer = {store_of(core), writing, .cells = cells, .arena_mutex = PTHREAD_MUTEX_INITIALIZER};
    size_t element_size = shore_datatype_size(cells->datatype);

    if (given.rows == 0 || cells_per_row(cells) == 0)
        return SHORE_OK;
    region_make((shore_range){0, given.rows, 1}, box, cells->ndim, writer.region);

    shore_status status = recipe_complete(core, writing, cells);
    if (status == SHORE_OK)
        status = write_begin(writer.store, writing, &writer.backend);
    if (status == SHORE_OK)
        status = element_size ? draft_fixed(&writer, element_size) : draft_variable(&writer);
    if (status == SHORE_OK)
        status = place_drafts(&writer, runs, given.row);
    if (status != SHORE_OK)
        return status;

    struct pool *pool = writing->recipe && writing->recipe->text ? writer.store->crew : writer.store->pool;
    status = pool_run(pool, writer.count, write_draft, &writer);
    return writer.refused ? write_blame(writing, status) : status;
}

shore_status write_cells(const shore_core *core, shore_writing *writing, const shore_cells *cells,
                         const shore_range *box, const shore_run *runs, size_t count)
{
    return write_part(core, writing, cells, box, runs, (shore_run){0, write_count_rows(runs, count)});
}

uint64_t write_count_rows(const shore_run *runs, size_t count)
{
    uint64_t rows = 0;

    for (size_t i = 0; i < count; i++)
        rows += runs[i].rows;
    return rows;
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
