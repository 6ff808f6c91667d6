/* The codec zstd, over shuffled bytes. */
#include <zstd.h>

#include "../common/zstd_packer.h"

enum {
    FASTEST_LEVEL = -100
};

static shore_status check(void *instance, json_t *step, const shore_layout *layout, shore_arrangement *arrangement)
{
    (void)layout;
    (void)arrangement;
    return planes_check(zstd_host(instance), step, FASTEST_LEVEL, ZSTD_maxCLevel());
}

static shore_status encode(void *instance, const shore_setting *setting, const shore_block *block, void *target,
                           size_t *size)
{
    AUTO_PACKER packer;

    shore_status status = zstd_borrow(instance, &packer);
    planes_adopt(&packer, setting->step);
    return status == SHORE_OK ? planes_encode(&packer, block, target, size) : status;
}

static shore_status decode(void *instance, const void *data, size_t size, const shore_block *block)
{
    AUTO_PACKER packer;

    shore_status status = zstd_borrow(instance, &packer);
    return status == SHORE_OK ? planes_decode(&packer, data, size, block) : status;
}

SHORE_EXPORT const shore_processor shore_plugin_descriptor = {
    .plugin = {SHORE_PLUGIN(processor, "zstd"), .open = zstd_open, .close = zstd_close},
    .keys = (const char *[]){"level", "shuffle", NULL},
    .check = check,
    .encode = encode,
    .decode = decode,
};
