/* An extent's index as it is stored: a header, a directory of bins, and their contents.
 *
 * A bin has a Roaring bitmap of its rows and, unless they all have one value, a fingerprint for each: the top 16 bits
 * of where its value lies in the bin. So a bound that cuts through a bin leaves few rows to be read.
 */
#ifndef SHORE_PROCESSOR_BINS_H
#define SHORE_PROCESSOR_BINS_H

#include <roaring/roaring.h>

#include "numbers.h"

enum {
    INDEX_VERSION = 1,
    MOST_BINS = 256, /* and one for NaN */
    FINGERPRINT_BITS = 16
};

struct bin {
    number low; /* both NaN in the bin for that */
    number high;
    uint64_t offset; /* in the index */
    uint32_t bitmap_size;
    uint32_t rows;
};

/* Only `count` bins are stored. */
struct directory {
    uint32_t version;
    uint32_t count;
    struct bin bins[MOST_BINS + 1];
};

static inline size_t directory_size(size_t bins)
{
    return offsetof(struct directory, bins) + bins * sizeof(struct bin);
}

static inline size_t bin_fingerprints_size(const struct bin *bin)
{
    return bin->low.natural != bin->high.natural ? bin->rows * sizeof(uint16_t) : 0;
}

/* A fingerprint is a value's key less that of `low`, without so many bits. */
static inline unsigned bin_shift(enum kind kind, const struct bin *bin)
{
    uint64_t width = number_key(kind, bin->high) - number_key(kind, bin->low);
    unsigned shift = 0;

    while (width >> shift >> FINGERPRINT_BITS)
        shift++;
    return shift;
}

/* Declares a bitmap that is freed when it goes out of scope. */
#define AUTO_BITMAP __attribute__((cleanup(bitmap_free))) roaring_bitmap_t

static inline void bitmap_free(roaring_bitmap_t **bitmap)
{
    if (*bitmap)
        roaring_bitmap_free(*bitmap);
}

#endif
