/* An extent's statistics as they are stored: a header, the marks of missing values, and the characteristics of each
 * block of rows. Complex numbers count by their magnitudes. */
#ifndef SHORE_PROCESSOR_SUMMARY_H
#define SHORE_PROCESSOR_SUMMARY_H

#include <sys/param.h>

#include "numbers.h"

enum {
    SUMMARY_VERSION = 1
};

struct summary_header {
    uint32_t version;
    uint32_t mark_count;
    uint64_t block_rows; /* the last block also has the rows that are left over */
};

/* Of the values that are neither NaN nor marked. If there are none, only `missing` means anything. */
struct characteristics {
    number low;
    number high;
    double mean;
    double squares; /* the sum of the squared distances from the mean */
    uint64_t missing;
};

struct summary {
    const shore_extent *extent;
    const number *marks;
    size_t mark_count;
    uint64_t block_rows;
    const struct characteristics *blocks;
    size_t count;
};

static inline size_t summary_count_blocks(uint64_t rows, uint64_t block_rows)
{
    return MAX(rows / block_rows, 1);
}

static inline size_t summary_size(size_t marks, size_t blocks)
{
    return sizeof(struct summary_header) + marks * sizeof(number) + blocks * sizeof(struct characteristics);
}

/* False if the extent has none that this version understands. Its cells then have to be read. */
static inline bool summary_read(const shore_extent *extent, struct summary *summary)
{
    const struct summary_header *header = extent->statistics.data;

    if (extent->statistics.size < sizeof *header || header->version != SUMMARY_VERSION || header->block_rows == 0)
        return false;

    const number *marks = (const number *)(header + 1);
    size_t count = summary_count_blocks(extent->rows, header->block_rows);
    if (extent->statistics.size != summary_size(header->mark_count, count))
        return false;
    *summary = (struct summary){extent,
                                marks,
                                header->mark_count,
                                header->block_rows,
                                (const struct characteristics *)(marks + header->mark_count),
                                count};
    return true;
}

static inline size_t summary_block_at(const struct summary *summary, uint64_t row)
{
    return MIN(row / summary->block_rows, summary->count - 1);
}

/* The rows of the extent that a block has. */
static inline shore_run summary_rows(const struct summary *summary, size_t block)
{
    uint64_t first = block * summary->block_rows;

    return (shore_run){first, block + 1 < summary->count ? summary->block_rows : summary->extent->rows - first};
}

/* Its values that are not missing. */
static inline uint64_t summary_present(const struct summary *summary, size_t block)
{
    const shore_extent *extent = summary->extent;

    return summary_rows(summary, block).rows * shore_box_elements(extent->box, extent->ndim) -
           summary->blocks[block].missing;
}

#endif
