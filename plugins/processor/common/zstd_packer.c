/* Planes that zstd compresses. */
#include "zstd_packer.h"

#include <zstd.h>

enum {
    DEFAULT_LEVEL = 1
};

struct contexts {
    struct contexts *next;
    struct shelf *shelf;
    ZSTD_CCtx *compressing;
    ZSTD_DCtx *decompressing;
};

struct shelf {
    const shore_host *host;
    pthread_mutex_t mutex;
    struct contexts *idle;
};

shore_status zstd_open(const shore_host *host, json_t *config, void **instance)
{
    shore_status status = shore_check_keys(host, config, (const char *[]){NULL});
    if (status != SHORE_OK)
        return status;

    struct shelf *shelf = *instance = malloc(sizeof *shelf);
    if (!shelf)
        return host->fail(SHORE_NO_MEMORY, "out of memory");
    *shelf = (struct shelf){host, PTHREAD_MUTEX_INITIALIZER};
    return SHORE_OK;
}

static void destroy(struct contexts *contexts)
{
    ZSTD_freeCCtx(contexts->compressing);
    ZSTD_freeDCtx(contexts->decompressing);
    free(contexts);
}

void zstd_close(void *instance)
{
    struct shelf *shelf = instance;

    while (shelf->idle) {
        struct contexts *contexts = shelf->idle;
        shelf->idle = contexts->next;
        destroy(contexts);
    }
    free(shelf);
}

const shore_host *zstd_host(const void *instance)
{
    return ((const struct shelf *)instance)->host;
}

static size_t pack(const struct packer *packer, const void *data, size_t size, void *target, size_t room)
{
    const struct contexts *contexts = packer->state;
    size_t packed = ZSTD_compressCCtx(contexts->compressing, target, room, data, size, packer->level);

    return ZSTD_isError(packed) ? 0 : packed;
}

static bool unpack(const struct packer *packer, const void *data, size_t size, void *target, size_t length)
{
    const struct contexts *contexts = packer->state;

    return ZSTD_decompressDCtx(contexts->decompressing, target, length, data, size) == length;
}

static struct contexts *take(struct shelf *shelf)
{
    SHORE_LOCKED(&shelf->mutex);
    struct contexts *contexts = shelf->idle;

    if (contexts)
        shelf->idle = contexts->next;
    return contexts;
}

static struct contexts *make(struct shelf *shelf)
{
    struct contexts *contexts = malloc(sizeof *contexts);

    if (!contexts)
        return NULL;
    *contexts = (struct contexts){NULL, shelf, ZSTD_createCCtx(), ZSTD_createDCtx()};
    if (contexts->compressing && contexts->decompressing)
        return contexts;
    destroy(contexts);
    return NULL;
}

shore_status zstd_borrow(void *instance, struct packer *packer)
{
    struct shelf *shelf = instance;
    struct contexts *contexts = take(shelf);

    *packer = (struct packer){shelf->host, pack, unpack, contexts ? contexts : make(shelf), DEFAULT_LEVEL};
    return packer->state ? SHORE_OK : shelf->host->fail(SHORE_NO_MEMORY, "out of memory");
}

void zstd_return(struct packer *packer)
{
    struct contexts *contexts = packer->state;

    if (!contexts)
        return;
    SHORE_LOCKED(&contexts->shelf->mutex);
    contexts->next = contexts->shelf->idle;
    contexts->shelf->idle = contexts;
}
