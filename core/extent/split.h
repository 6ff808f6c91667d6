/* Cuts a region into parts of about equal size. With no grain each is contiguous in memory: a run of rows or, where one
 * row is too large, a box of one row. */
#ifndef SHORE_CORE_EXTENT_SPLIT_H
#define SHORE_CORE_EXTENT_SPLIT_H

#include <shore/extent.h>

/* No extent of fixed-size elements has more cells, so one that is half hidden wastes little, and rewriting it takes
 * little memory. */
#define LARGEST_EXTENT SHORE_MIB(8)

struct split {
    size_t parts;
    uint32_t axes;
    shore_range region[SHORE_COLUMN_AXES];
    uint64_t grain[SHORE_COLUMN_AXES];
    uint64_t counts[SHORE_COLUMN_AXES]; /* of grains */
    uint32_t axis;                      /* the one that is cut; a part has one grain of each axis before it */
    uint64_t cuts;                      /* parts along that axis */
};

struct part {
    shore_range positions[SHORE_COLUMN_AXES]; /* within the whole */
    shore_range region[SHORE_COLUMN_AXES];    /* in the indices of the whole */
    uint64_t first_element;
    uint64_t elements;
    bool contiguous;
};

/* There must be at least one element. Parts are whole grains, unless `grain` is NULL, and have at most `most_elements`
 * or one grain. If `lanes` threads are to share the parts, their number is rounded up to suit them. */
struct split split_region(const shore_range *region, uint32_t axes, const uint64_t *grain, uint64_t most_elements,
                          unsigned lanes);

struct part split_part(const struct split *split, size_t index);

#endif
