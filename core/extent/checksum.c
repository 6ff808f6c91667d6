/* The checksum of a block, which is bound to its extent and its position there. */
#include "checksum.h"

#ifdef HAVE_XXH_DISPATCH
#include <xxh_x86dispatch.h> /* the same values, with the widest vector instructions that the processor has */
#else
#include <xxhash.h>
#endif

uint64_t checksum_block(uint64_t identity, uint64_t block, const void *data, size_t size)
{
    return XXH3_64bits(data, size) ^ (identity + block);
}
