/* The checksum of a block, which is bound to its extent and its position there. */
#include "checksum.h"

#ifdef HAVE_XXH_DISPATCH
#include <xxh_x86dispatch.h> /* the same values, with the widest vector instructions that the processor has */

/* The dispatcher of xxHash 0.8.1 leaves the upper halves of the vector registers in use. Until they are cleared, all
 * SSE code of the thread waits on them: wsclean's gridding took twice as long. */
static uint64_t hash(const void *data, size_t size)
{
    if (__builtin_cpu_supports("avx512f"))
        return checksum_wide(data, size);

    uint64_t value = XXH3_64bits(data, size);
    if (__builtin_cpu_supports("avx"))
        __asm__ volatile("vzeroupper");
    return value;
}
#else
#include <xxhash.h>

static uint64_t hash(const void *data, size_t size)
{
    return XXH3_64bits(data, size);
}
#endif

uint64_t checksum_block(uint64_t identity, uint64_t block, const void *data, size_t size)
{
    return hash(data, size) ^ (identity + block);
}
