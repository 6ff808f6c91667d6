/* The codec `same`, which keeps one element of a tile whose elements are all the same. */
#include <shore/processor.h>

static shore_status encode(void *instance, const shore_setting *setting, const shore_block *block, void *target,
                           size_t *size)
{
    const char *bytes = block->data;
    size_t element = shore_datatype_size(block->datatype);

    (void)instance;
    (void)setting;
    *size = *size >= element && memcmp(bytes, bytes + element, block->size - element) == 0 ? element : 0;
    memcpy(target, bytes, *size);
    return SHORE_OK;
}

static shore_status decode(void *instance, const void *data, size_t size, const shore_block *block)
{
    const shore_host *host = instance;

    if (size != shore_datatype_size(block->datatype))
        return host->fail(SHORE_DAMAGED, "a tile is not one element");
    for (uint64_t i = 0; i < block->count; i++)
        memcpy((char *)block->data + i * size, data, size);
    return SHORE_OK;
}

SHORE_EXPORT const shore_processor shore_plugin_descriptor = {
    .plugin = {SHORE_PLUGIN(processor, "same")},
    .encode = encode,
    .decode = decode,
};
