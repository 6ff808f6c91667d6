/* Reads the tiles of one extent as cells. */
#ifndef SHORE_CORE_EXTENT_DECODER_H
#define SHORE_CORE_EXTENT_DECODER_H

#include <shore/builtin/services.h>

#include "reader.h"
#include "tiling.h"

/* For one thread. It may be copied until it is first used. */
struct decoder {
    struct reader reader;
    shore_datatype datatype;
    struct tiling tiling;
    shore_worker codec;
    char *buffer;
    size_t capacity;
    shore_run held; /* the bytes of strings that are at `cells` */
    const char *cells;
};

/* Needs decoder_close even after a failure. That returns the bytes that it read. */
shore_status decoder_open(struct decoder *decoder, const struct store *store, const shore_extent *extent,
                          shore_datatype datatype);
uint64_t decoder_close(struct decoder *decoder);

/* Fills a block from a tile's stored bytes. A tile that is as large as its cells is not encoded. */
shore_status decode_tile(const shore_worker *codec, const void *stored, size_t size, const shore_block *block);

/* Points at the cells of a tile with this region, until the decoder's next call. */
shore_status decoder_show(struct decoder *decoder, const void *stored, size_t size, const shore_range *region,
                          const char **cells);

shore_status decoder_fetch(struct decoder *decoder, uint64_t offset, void *target, uint64_t size);

/* Copies bytes of the plain form of an extent of strings or bytes, whether or not it is tiled. */
static inline shore_status decoder_copy(struct decoder *decoder, uint64_t offset, void *target, uint64_t size)
{
    return decoder->tiling.places ? decoder_fetch(decoder, offset, target, size)
                                  : reader_copy(&decoder->reader, offset, target, size);
}

#endif
