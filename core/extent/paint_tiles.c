/* Fills a get's result from the tiles of one extent. Each tile is read and decoded once, and neighbours together. */
#include <sys/param.h>

#include "../arena.h"
#include "box.h"
#include "decoder.h"
#include "paint.h"
#include "walk.h"

struct needed {
    uint64_t place;
    const shore_range *region;
};

struct tiler {
    struct painting *painting;
    const shore_piece *pieces;
    size_t piece_count;
    struct decoder decoder;
    shore_arena *arena;
    struct needed *needed;
    size_t count;
};

static shore_run rows_in_extent(const shore_piece *piece)
{
    return (shore_run){piece->placement->skip + piece->run.row - piece->placement->row, piece->run.rows};
}

static bool begin_walk(const struct tiler *tiler, struct walk *walk, const shore_piece *piece, const shore_range *tile)
{
    shore_run rows = rows_in_extent(piece);
    shore_run span = range_span(tile[0]);

    return rows.row < span.row + span.rows && span.row < rows.row + rows.rows &&
           walk_begin(walk, piece, tile, tiler->painting->region);
}

static shore_status note_tile(void *context, const struct tile *tile)
{
    struct tiler *tiler = context;
    const struct tiling *tiling = &tiler->decoder.tiling;
    struct walk walk;
    size_t piece = 0;

    while (piece < tiler->piece_count && !begin_walk(tiler, &walk, &tiler->pieces[piece], tile->region))
        piece++;
    if (piece == tiler->piece_count)
        return SHORE_OK;

    const shore_range *region = arena_duplicate(tiler->arena, tile->region, tiling->axes * sizeof *region);
    tiler->needed = arena_grow(tiler->arena, tiler->needed, tiler->count, sizeof *tiler->needed);
    if (!region || !tiler->needed)
        return SHORE_NO_MEMORY;
    tiler->needed[tiler->count++] = (struct needed){tiling->places[tile->number], region};
    return SHORE_OK;
}

static int compare_places(const void *one, const void *other)
{
    uint64_t first = ((const struct needed *)one)->place;
    uint64_t second = ((const struct needed *)other)->place;

    return (first > second) - (first < second);
}

static shore_status list_needed(struct tiler *tiler)
{
    const struct tiling *tiling = &tiler->decoder.tiling;
    shore_range wanted[SHORE_COLUMN_AXES];
    uint64_t first = SHORE_ROW_LIMIT;
    uint64_t end = 0;

    for (size_t i = 0; i < tiler->piece_count; i++) {
        shore_run rows = rows_in_extent(&tiler->pieces[i]);
        first = MIN(first, rows.row);
        end = MAX(end, rows.row + rows.rows);
    }
    region_make((shore_range){first, end - first, 1}, tiler->painting->region + 1, tiling->axes - 1, wanted);

    shore_status status = tiling_visit(tiling, wanted, note_tile, tiler);
    if (status == SHORE_OK && tiler->count > 1)
        qsort(tiler->needed, tiler->count, sizeof *tiler->needed, compare_places);
    return status;
}

static shore_status paint_tile(struct tiler *tiler, const struct needed *tile, const char *stored)
{
    struct decoder *decoder = &tiler->decoder;
    shore_block block = shore_block_of(decoder->datatype, tile->region, decoder->tiling.axes, NULL);
    size_t element_size = shore_datatype_size(block.datatype);
    char *result = tiler->painting->cells->data;
    const char *cells = NULL;
    struct walk walk;

    for (const shore_piece *piece = tiler->pieces; piece < tiler->pieces + tiler->piece_count; piece++) {
        if (!begin_walk(tiler, &walk, piece, tile->region))
            continue;
        /* A copy of rows may have left the same tile in several places. */
        if (walk.stretch == block.count && !cells && piece + 1 == tiler->pieces + tiler->piece_count) {
            block.data = result + walk.target * element_size;
            return decode_tile(&decoder->codec, stored, place_size(tile->place), &block);
        }

        shore_status status =
            cells ? SHORE_OK : decoder_show(decoder, stored, place_size(tile->place), tile->region, &cells);
        if (status != SHORE_OK)
            return status;
        walk_copy(&walk, element_size, cells, result);
    }
    return SHORE_OK;
}

/* Where in the result a tile goes just as it is stored, or NULL. */
static char *find_straight_target(const struct tiler *tiler, const struct needed *tile)
{
    shore_block block = shore_block_of(tiler->decoder.datatype, tile->region, tiler->decoder.tiling.axes, NULL);
    struct walk walk;

    if (tiler->piece_count > 1 || place_size(tile->place) != block.size ||
        !begin_walk(tiler, &walk, tiler->pieces, tile->region) || walk.stretch != block.count)
        return NULL;
    return (char *)tiler->painting->cells->data + walk.target * shore_datatype_size(block.datatype);
}

static uint64_t end_of(const struct needed *tile)
{
    return place_offset(tile->place) + place_size(tile->place);
}

/* Goes past the tiles that one read is to bring. A gap within a block would be read anyway. */
static const struct needed *pass_neighbours(const struct reader *reader, const struct needed *first,
                                            const struct needed *end)
{
    uint64_t limit = place_offset(first->place) + reader_chunk_size(reader->backend);
    const struct needed *next = first + 1;

    while (next < end && end_of(next) <= limit &&
           place_offset(next->place) <= roundup(end_of(next - 1), reader->extent->block_size))
        next++;
    return next;
}

static shore_status paint_needed(struct tiler *tiler, const struct needed *first, const struct needed *end)
{
    struct reader *reader = &tiler->decoder.reader;
    shore_status status = SHORE_OK;

    for (const struct needed *tile = first; status == SHORE_OK && tile < end;) {
        const struct needed *next = pass_neighbours(reader, tile, end);
        uint64_t start = place_offset(tile->place);
        char *target =
            next == tile + 1 && start % reader->extent->block_size == 0 ? find_straight_target(tiler, tile) : NULL;
        const char *stored = NULL;

        if (target) {
            status = reader_fetch(reader, start, target, place_size(tile++->place));
            continue;
        }
        status = reader_show(reader, start, end_of(next - 1) - start, &stored);
        for (; status == SHORE_OK && tile < next; tile++) {
            reader->failed_offset = place_offset(tile->place);
            reader->failed_size = place_size(tile->place);
            status = paint_tile(tiler, tile, stored + (place_offset(tile->place) - start));
        }
    }
    return status;
}

shore_status paint_tiles(struct painting *painting, const shore_piece *pieces, size_t count, size_t share,
                         size_t shares)
{
    AUTO_ARENA arena = {0};
    struct tiler tiler = {painting, pieces, count, .arena = &arena};

    shore_status status =
        decoder_open(&tiler.decoder, painting->store, pieces->placement->extent, painting->cells->datatype);
    if (status == SHORE_OK)
        status = list_needed(&tiler);
    if (status == SHORE_OK && tiler.count > 0)
        status = paint_needed(&tiler, tiler.needed + tiler.count * share / shares,
                              tiler.needed + tiler.count * (share + 1) / shares);
    painting->bytes_read += decoder_close(&tiler.decoder);
    return status == SHORE_OK ? SHORE_OK : paint_fail(pieces, &tiler.decoder.reader, status);
}
