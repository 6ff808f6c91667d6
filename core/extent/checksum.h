/* The checksum of a block, which is bound to its extent and its position there. */
#ifndef SHORE_CORE_EXTENT_CHECKSUM_H
#define SHORE_CORE_EXTENT_CHECKSUM_H

#include <shore/extent.h>

/* Of new extents. Each extent records its own. */
#define CHECKSUM_BLOCK_SIZE SHORE_KIB(32)

uint64_t checksum_block(uint64_t identity, uint64_t block, const void *data, size_t size);

/* For checksum.c, on a processor that has AVX-512. */
uint64_t checksum_wide(const void *data, size_t size);

#endif
