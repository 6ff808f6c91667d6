/* Reads the tiles of one extent as cells. */
#include "decoder.h"

#include <sys/param.h>

shore_status decoder_open(struct decoder *decoder, const struct store *store, const shore_extent *extent,
                          shore_datatype datatype)
{
    *decoder = (struct decoder){.datatype = datatype};

    shore_status status = reader_open(&decoder->reader, store, extent);
    if (status == SHORE_OK && extent->tiling.size > 0)
        status = tiling_read(extent, &decoder->tiling);
    if (status == SHORE_OK && extent->codec)
        status = processors_find(store->processors, extent->codec, &decoder->codec);
    return status;
}

uint64_t decoder_close(struct decoder *decoder)
{
    free(decoder->buffer);
    reader_close(&decoder->reader);
    return decoder->reader.bytes_read;
}

shore_status decode_tile(const shore_worker *codec, const void *stored, size_t size, const shore_block *block)
{
    if (size == block->size) {
        memcpy(block->data, stored, size);
        return SHORE_OK;
    }
    if (!codec->processor || !codec->processor->decode)
        return fail(SHORE_DAMAGED, "a tile is encoded, but not by a codec");
    return codec->processor->decode(codec->instance, stored, size, block);
}

shore_status decoder_show(struct decoder *decoder, const void *stored, size_t size, const shore_range *region,
                          const char **cells)
{
    shore_block block = shore_block_of(decoder->datatype, region, decoder->tiling.axes, NULL);

    *cells = stored;
    if (size == block.size)
        return SHORE_OK;
    if (block.size > decoder->capacity) {
        free(decoder->buffer);
        decoder->buffer = malloc(block.size);
        decoder->capacity = decoder->buffer ? block.size : 0;
    }
    *cells = block.data = decoder->buffer;
    return block.data ? decode_tile(&decoder->codec, stored, size, &block) : fail_memory();
}

static shore_status hold_tile(void *context, const struct tile *tile)
{
    struct decoder *decoder = context;
    uint64_t place = decoder->tiling.places[tile->number];
    const char *stored;

    shore_status status = reader_show(&decoder->reader, place_offset(place), place_size(place), &stored);
    if (status == SHORE_OK)
        status = decoder_show(decoder, stored, place_size(place), tile->region, &decoder->cells);
    decoder->held = (shore_run){tile->region->start, status == SHORE_OK ? tile->region->count : 0};
    return status;
}

shore_status decoder_fetch(struct decoder *decoder, uint64_t offset, void *target, uint64_t size)
{
    const shore_run *held = &decoder->held;
    uint64_t end = offset + size;

    if (end > decoder->reader.extent->raw_size || end < offset)
        return fail(SHORE_DAMAGED, "an extent is shorter than its strings");

    for (uint64_t length; offset < end; offset += length, target = (char *)target + length) {
        if (offset - held->row >= held->rows) {
            shore_status status = tiling_visit(&decoder->tiling, &(shore_range){offset, 1, 1}, hold_tile, decoder);
            if (status != SHORE_OK)
                return status;
        }
        length = MIN(end, held->row + held->rows) - offset;
        memcpy(target, decoder->cells + (offset - held->row), length);
    }
    return SHORE_OK;
}
