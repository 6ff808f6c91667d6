/* The codec bits, which keeps eight bools in a byte. */
#include "../common/planes.h"

static shore_status check(void *instance, json_t *step, const shore_layout *layout, shore_arrangement *arrangement)
{
    const shore_host *host = instance;

    (void)step;
    (void)arrangement;
    if (layout->datatype == SHORE_BOOL)
        return SHORE_OK;
    return host->fail(SHORE_MISMATCH, "the codec bits is for bools, but the cells are %s",
                      shore_name_layout(layout).text);
}

static shore_status encode(void *host, const shore_setting *setting, const shore_block *block, void *target,
                           size_t *size)
{
    (void)setting;
    return planes_encode(&(struct packer){host}, block, target, size);
}

static shore_status decode(void *host, const void *data, size_t size, const shore_block *block)
{
    return planes_decode(&(struct packer){host}, data, size, block);
}

SHORE_EXPORT const shore_processor shore_plugin_descriptor = {
    .plugin = {SHORE_PLUGIN(processor, "bits")},
    .check = check,
    .encode = encode,
    .decode = decode,
};
