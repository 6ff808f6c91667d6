/* Makes the stored form of an extent from its cells. */
#include "encode.h"

#include <assert.h>
#include <sys/param.h>

#include "../arena.h"
#include "../cells.h"
#include "../pool.h"
#include "checksum.h"
#include "decoder.h"
#include "split.h"
#include "walk.h"

/* Bytes of cells in a tile that was given no shape. A codec needs some length; strings are mostly read few at a time.
 */
#define CODED_TILE SHORE_KIB(512)
#define SMALL_TILE SHORE_KIB(64)

/* A smaller tile costs more to find than to read. */
#define LEAST_TILE SHORE_KIB(4)

/* A read goes on to the ends of blocks, so these are a fraction of a tile. */
#define LEAST_BLOCK SHORE_KIB(1)
#define BLOCKS_PER_TILE 8

struct slot {
    size_t number;
    size_t lattice;
    uint64_t rank;
    const shore_range *region;
    uint64_t raw_offset; /* what the slots before it take unencoded */
    uint64_t size;
};

struct encoder {
    const struct shore_recipe *recipe;
    const struct raw_cells *raw;
    size_t element_size;
    shore_arena *arena;
    struct tiling tiling;
    struct slot *slots; /* in the order in which they are stored */
    size_t count;
    size_t lanes;
    char *stored;
};

void encoded_clear(struct encoded *encoded)
{
    free(encoded->memory);
    free((void *)encoded->tiling.data);
    free((void *)encoded->statistics.data);
}

static void choose_contiguous_sides(struct tiling *tiling, uint64_t elements)
{
    for (uint32_t axis = tiling->axes; axis-- > 0;) {
        uint64_t count = tiling->region[axis].count;

        tiling->sides[axis] = MIN(MAX(elements, 1), count);
        elements /= count;
    }
}

/* An extent of few rows, or a narrow slice, would have tiny tiles. Their sides are doubled in turn. */
static void choose_widened_sides(struct tiling *tiling, const uint64_t *tile, uint64_t least_elements)
{
    uint64_t least = MIN(least_elements, shore_box_elements(tiling->region, tiling->axes));
    uint64_t elements = 1;

    for (uint32_t axis = 0; axis < tiling->axes; axis++) {
        tiling->sides[axis] = MIN(tile[axis], tiling->region[axis].count);
        elements *= tiling->sides[axis];
    }
    for (uint32_t axis = 0; elements < least; axis = axis + 1 < tiling->axes ? axis + 1 : 0) {
        elements /= tiling->sides[axis];
        tiling->sides[axis] = MIN(2 * tiling->sides[axis], tiling->region[axis].count);
        elements *= tiling->sides[axis];
    }
}

static void choose_tiling(struct encoder *encoder, const shore_extent *extent)
{
    const shore_arrangement *arrangement = &encoder->recipe->arrangement;
    struct tiling *tiling = &encoder->tiling;
    bool coded = encoder->recipe->codec.worker.processor && !extent->variable;

    tiling->levels = arrangement->levels;
    while (tiling->levels > 0 && extent->raw_size >> tiling->levels < LEAST_TILE)
        tiling->levels--;
    if (arrangement->tiled)
        choose_widened_sides(tiling, arrangement->tile, LEAST_TILE / encoder->element_size);
    else
        choose_contiguous_sides(tiling, (coded ? CODED_TILE : SMALL_TILE) / encoder->element_size);
}

static shore_status add_slot(void *context, const struct tile *tile)
{
    struct encoder *encoder = context;
    const shore_arrangement *arrangement = &encoder->recipe->arrangement;
    uint32_t axes = encoder->tiling.axes;
    uint64_t rank = arrangement->rank ? arrangement->rank(tile->position, tile->counts, axes) : tile->number;

    const shore_range *region = arena_duplicate(encoder->arena, tile->region, axes * sizeof *region);
    encoder->slots = arena_grow(encoder->arena, encoder->slots, encoder->count, sizeof *encoder->slots);
    if (!region || !encoder->slots)
        return SHORE_NO_MEMORY;
    encoder->slots[encoder->count++] = (struct slot){tile->number, tile->lattice, rank, region};
    return SHORE_OK;
}

static int compare_slots(const void *one, const void *other)
{
    const struct slot *first = one;
    const struct slot *second = other;

    if (first->lattice != second->lattice)
        return first->lattice < second->lattice ? -1 : 1;
    return (first->rank > second->rank) - (first->rank < second->rank);
}

static shore_block block_of(const struct encoder *encoder, const struct slot *slot, void *data)
{
    return shore_block_of(encoder->raw->datatype, slot->region, encoder->tiling.axes, data);
}

/* Returns where a region of the extent lies in C order: among the raw cells if it is contiguous there, else in `room`.
 */
static const char *gather(const struct encoder *encoder, const shore_range *region, char *room)
{
    const struct raw_cells *raw = encoder->raw;
    struct walk walk;

    walk_between(&walk, encoder->tiling.axes, region, raw->region ? raw->region : encoder->tiling.region, region);
    if (walk.stretch == walk.elements)
        return raw->data + walk.source * encoder->element_size;
    walk_copy(&walk, encoder->element_size, raw->data, room);
    return room;
}

static shore_status encode_slot(const struct encoder *encoder, struct slot *slot, char *room, char *target)
{
    const struct recipe_step *codec = &encoder->recipe->codec;
    shore_block block = block_of(encoder, slot, (void *)gather(encoder, slot->region, room ? room : target));
    size_t size = room ? block.size - 1 : 0;

    shore_status status =
        room ? codec->worker.processor->encode(codec->worker.instance, &codec->setting, &block, target, &size)
             : SHORE_OK;
    slot->size = size > 0 ? size : block.size;
    if (size == 0 && block.data != target)
        memcpy(target, block.data, block.size);
    return status;
}

static struct slot *first_of_lane(const struct encoder *encoder, size_t lane)
{
    return encoder->slots + encoder->count * lane / encoder->lanes;
}

/* Each lane starts where its tiles would if none shrank. */
static shore_status encode_lane(void *context, size_t lane)
{
    const struct encoder *encoder = context;
    bool coded = encoder->recipe->codec.worker.processor;
    char *target = encoder->stored + first_of_lane(encoder, lane)->raw_offset;
    size_t largest = encoder->element_size;

    for (uint32_t axis = 0; axis < encoder->tiling.axes; axis++)
        largest *= encoder->tiling.sides[axis];
    SHORE_AUTO_FREE char *room = coded ? malloc(largest) : NULL;
    shore_status status = coded && !room ? fail_memory() : SHORE_OK;

    for (struct slot *slot = first_of_lane(encoder, lane);
         status == SHORE_OK && slot < first_of_lane(encoder, lane + 1); target += slot++->size)
        status = encode_slot(encoder, slot, room, target);
    return status;
}

/* Closes the gaps between the lanes, and returns the size of all. */
static uint64_t join_lanes(const struct encoder *encoder, uint64_t *places)
{
    uint64_t offset = 0;

    for (size_t lane = 0; lane < encoder->lanes; lane++) {
        const struct slot *first = first_of_lane(encoder, lane);
        uint64_t start = offset;

        for (const struct slot *slot = first; slot < first_of_lane(encoder, lane + 1); offset += slot++->size)
            places[slot->number] = place_make(offset, slot->size);
        if (start < first->raw_offset)
            memmove(encoder->stored + start, encoder->stored + first->raw_offset, offset - start);
    }
    return offset;
}

/* With levels, the coarsest tiles come first and may be far smaller than the rest. */
static uint64_t choose_block_size(const struct encoder *encoder, uint64_t size)
{
    uint64_t tile = encoder->slots[0].size;
    uint64_t usual = encoder->tiling.levels > 0 ? MIN(tile, size / encoder->count) : size / encoder->count;
    bool aligned = true;

    for (size_t i = 0; i < encoder->count; i++)
        aligned &= encoder->slots[i].size % tile == 0;
    while (tile > CHECKSUM_BLOCK_SIZE && tile % 2 == 0)
        tile /= 2;
    return MIN(MAX(aligned ? tile : usual / BLOCKS_PER_TILE, LEAST_BLOCK), CHECKSUM_BLOCK_SIZE);
}

static shore_status encode_tiles(struct encoder *encoder, struct pool *crew, shore_extent *extent,
                                 struct encoded *encoded)
{
    choose_tiling(encoder, extent);
    shore_status status = tiling_visit(&encoder->tiling, encoder->tiling.region, add_slot, encoder);
    if (status != SHORE_OK)
        return status;

    qsort(encoder->slots, encoder->count, sizeof *encoder->slots, compare_slots);
    for (struct slot *slot = encoder->slots + 1; slot < encoder->slots + encoder->count; slot++)
        slot->raw_offset = slot[-1].raw_offset + block_of(encoder, slot - 1, NULL).size;

    uint64_t *places = arena_allocate(encoder->arena, encoder->count * sizeof *places);
    encoded->data = encoded->memory = encoder->stored = cells_allocate(extent->raw_size);
    encoder->lanes = MIN(MIN(pool_width(crew), encoder->count), howmany(extent->raw_size, CODED_TILE));
    status = places && encoder->stored ? pool_run(crew, encoder->lanes, encode_lane, encoder) : SHORE_NO_MEMORY;
    if (status != SHORE_OK)
        return status;

    encoder->tiling.places = places;
    encoder->tiling.count = encoder->count;
    extent->size = join_lanes(encoder, places);
    extent->codec = extent->size < extent->raw_size ? encoder->recipe->codec_name : NULL;
    extent->lossy = extent->codec && encoder->recipe->lossy;
    if (!extent->codec && !encoder->recipe->arrangement.tiled && encoder->tiling.levels == 0)
        return SHORE_OK;

    extent->block_size = choose_block_size(encoder, extent->size);
    encoded->tiling = tiling_write(&encoder->tiling);
    return encoded->tiling.data ? SHORE_OK : fail_memory();
}

static shore_status decode_tiles(const struct encoder *encoder, const shore_extent *extent, char *cells)
{
    const struct tiling *tiling = &encoder->tiling;
    SHORE_AUTO_FREE char *room = malloc(extent->raw_size);
    shore_status status = room ? SHORE_OK : fail_memory();

    for (const struct slot *slot = encoder->slots; status == SHORE_OK && slot < encoder->slots + encoder->count;
         slot++) {
        shore_block block = block_of(encoder, slot, room);
        struct walk walk;

        status = decode_tile(&encoder->recipe->codec.worker,
                             encoder->stored + place_offset(tiling->places[slot->number]), slot->size, &block);
        walk_between(&walk, tiling->axes, slot->region, slot->region, tiling->region);
        walk_copy(&walk, encoder->element_size, room, cells);
    }
    return status;
}

static shore_status append_index(shore_bytes index, shore_extent *extent, struct encoded *encoded)
{
    char *joined = realloc(encoded->memory, extent->size + index.size);

    if (!joined)
        return fail_memory();
    if (!encoded->memory)
        memcpy(joined, encoded->data, extent->size);
    memcpy(joined + extent->size, index.data, index.size);
    encoded->data = encoded->memory = joined;
    extent->index_size = index.size;
    extent->size += index.size;
    return SHORE_OK;
}

static shore_status annotate(const struct encoder *encoder, shore_extent *extent, struct encoded *encoded)
{
    const struct recipe_step *summary = &encoder->recipe->summary;
    const struct recipe_step *indexer = &encoder->recipe->index;
    const struct tiling *tiling = &encoder->tiling;
    bool at_hand = encoder->raw->contiguous && !extent->lossy;
    shore_bytes index = {0};

    SHORE_AUTO_FREE char *room = at_hand ? NULL : cells_allocate(extent->raw_size);
    if (!at_hand && !room)
        return SHORE_NO_MEMORY;
    shore_status status = extent->lossy ? decode_tiles(encoder, extent, room) : SHORE_OK;
    shore_block cells = shore_block_of(encoder->raw->datatype, tiling->region, tiling->axes,
                                       extent->lossy ? room : (void *)gather(encoder, tiling->region, room));

    if (status == SHORE_OK && summary->worker.processor)
        status = summary->worker.processor->summarize(summary->worker.instance, &summary->setting, &cells,
                                                      &encoded->statistics);
    if (status == SHORE_OK && indexer->worker.processor)
        status = indexer->worker.processor->index(indexer->worker.instance, &indexer->setting, &cells, &index);
    if (status == SHORE_OK && index.size > 0)
        status = append_index(index, extent, encoded);
    free((void *)index.data);
    return status;
}

shore_status encode_extent(const struct store *store, const struct shore_recipe *recipe, const struct raw_cells *raw,
                           shore_extent *extent, struct encoded *encoded)
{
    AUTO_ARENA arena = {0};
    struct encoder encoder = {recipe, raw, shore_datatype_size(raw->datatype), &arena, tiling_new(extent)};
    const shore_arrangement *arrangement = &recipe->arrangement;
    shore_status status = SHORE_OK;

    assert(encoder.element_size > 0 && (raw->contiguous || arrangement->tiled));
    extent->steps = recipe->text;
    extent->tile_rows = arrangement->tiled ? arrangement->tile[0] : 0;
    encoded->data = raw->contiguous;
    if (recipe->codec.worker.processor || arrangement->tiled || arrangement->levels > 0)
        status = encode_tiles(&encoder, store->crew, extent, encoded);
    if (status == SHORE_OK && !extent->variable && (recipe->summary.worker.processor || recipe->index.worker.processor))
        status = annotate(&encoder, extent, encoded);
    return status;
}
