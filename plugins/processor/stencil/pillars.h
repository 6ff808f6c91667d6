/* Chooses how a region is cut.
 *
 * A thread takes a pillar at a time, and goes down one of its axes in blocks that stay in its core's cache. Each block
 * keeps the ghost zone that it shares with the one before, so only a pillar's own is read twice.
 */
#ifndef SHORE_STENCIL_PILLARS_H
#define SHORE_STENCIL_PILLARS_H

#include "application.h"

/* Lengths count in the region's steps. */
struct pillars {
    uint64_t sides[SHORE_COLUMN_AXES];
    uint32_t lead;   /* the axis that is gone down. Those before it have a side of 1, and no ghost zone */
    uint64_t height; /* of a block, on that axis */
};

/* A pillar has at most about so many elements, with its ghost zone. */
struct pillars pillars_choose(const struct application *application, const shore_range *region, uint64_t most);

/* Gives the pillar at an index, and returns how many there are. */
size_t pillars_find(const struct application *application, const struct pillars *pillars, const shore_range *region,
                    size_t index, shore_range *pillar);

/* The block that follows so many indices of a pillar's leading axis. */
shore_range pillars_next_block(const struct application *application, const struct pillars *pillars, shore_range along,
                               uint64_t done);

/* How many indices a range lies across. */
static inline uint64_t reach_of(shore_range range)
{
    return (range.count - 1) * range.step + 1;
}

#endif
