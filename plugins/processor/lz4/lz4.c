/* The codec LZ4, over shuffled bytes. Its higher levels take much longer to encode, and as long to decode. */
#include <lz4.h>
#include <lz4hc.h>

#include "../common/planes.h"

static size_t pack(const struct packer *packer, const void *data, size_t size, void *target, size_t room)
{
    if (packer->level > 1)
        return (size_t)LZ4_compress_HC(data, target, (int)size, (int)room, packer->level);
    return (size_t)LZ4_compress_default(data, target, (int)size, (int)room);
}

static bool unpack(const struct packer *packer, const void *data, size_t size, void *target, size_t length)
{
    (void)packer;
    return LZ4_decompress_safe(data, target, (int)size, (int)length) == (int)length;
}

static shore_status check(void *host, json_t *step, const shore_layout *layout, shore_arrangement *arrangement)
{
    (void)layout;
    (void)arrangement;
    return planes_check(host, step, 1, LZ4HC_CLEVEL_MAX);
}

static shore_status encode(void *host, const shore_setting *setting, const shore_block *block, void *target,
                           size_t *size)
{
    struct packer packer = {host, pack};

    planes_adopt(&packer, setting->step);
    return planes_encode(&packer, block, target, size);
}

static shore_status decode(void *host, const void *data, size_t size, const shore_block *block)
{
    return planes_decode(&(struct packer){host, .unpack = unpack}, data, size, block);
}

SHORE_EXPORT const shore_processor shore_plugin_descriptor = {
    .plugin = {SHORE_PLUGIN(processor, "lz4")},
    .keys = (const char *[]){"level", "shuffle", NULL},
    .check = check,
    .encode = encode,
    .decode = decode,
};
