/* Damaged tiles. The first bytes choose the codec, the datatype and the shape. */
#include <math.h>
#include <sys/param.h>

#include "core/process/processors.h"
#include "harness.h"

enum {
    MOST_ELEMENTS = 600,
    ROOM = MOST_ELEMENTS * 16
};

static void fill_block(const shore_block *block)
{
    for (size_t i = 0; i < block->size; i++)
        ((uint8_t *)block->data)[i] = i % 7 == 0;
    for (size_t i = 0; block->datatype == SHORE_FLOAT64 && i < block->count; i++)
        ((double *)block->data)[i] = i % 97 ? sin((double)i / 30) : NAN;
    for (size_t i = 0; (block->datatype == SHORE_FLOAT32 || block->datatype == SHORE_COMPLEX64) && i < block->size / 4;
         i++)
        ((float *)block->data)[i] = i % 97 ? sinf((float)i / 30) : 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const codecs[] = {"zstd", "lz4", "bits", "zfp", "isabela"};
    static const shore_datatype datatypes[] = {SHORE_BOOL, SHORE_INT16, SHORE_FLOAT32, SHORE_FLOAT64, SHORE_COMPLEX64};
    static const shore_range shapes[][3] = {{{0, 600, 1}, {0, 1, 1}, {0, 1, 1}}, {{0, 5, 1}, {0, 7, 1}, {0, 9, 1}}};
    shore_bytes input = {data, size};
    const char *codec = codecs[take_byte(&input) % SHORE_COUNT(codecs)];
    shore_datatype datatype = datatypes[take_byte(&input) % SHORE_COUNT(datatypes)];
    shore_block block = shore_block_of(datatype, shapes[take_byte(&input) % SHORE_COUNT(shapes)], 3, NULL);
    SHORE_AUTO_FREE void *cells = malloc(MAX(block.size, 1));
    json_auto_t *step = json_pack("{sf}", "tolerance", 0.01);
    char encoded[ROOM];
    size_t encoded_size = sizeof encoded;
    shore_worker worker;

    must(processors_find(open_engine()->store.processors, codec, &worker));
    if (worker.processor->check(worker.instance, step, &(shore_layout){datatype}, &(shore_arrangement){0}) != SHORE_OK)
        return 0;
    block.data = cells;
    fill_block(&block);
    must(worker.processor->encode(worker.instance, &(shore_setting){step}, &block, encoded, &encoded_size));

    shore_bytes damaged = damage((shore_bytes){encoded, encoded_size}, input);
    worker.processor->decode(worker.instance, damaged.data, damaged.size, &block);
    free((void *)damaged.data);
    return 0;
}
