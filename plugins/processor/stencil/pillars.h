/* Chooses how a region is cut.
 *
 * A thread takes a pillar at a time, and goes down its rows in blocks that stay in its core's cache. Each block keeps
 * the ghost rows that it shares with the one before, so only a pillar's outer ghost zone is read twice.
 */
#ifndef SHORE_STENCIL_PILLARS_H
#define SHORE_STENCIL_PILLARS_H

#include "application.h"

/* The sides of pillars whose windows have at most about so many elements. They count in the region's steps. */
void pillars_choose(const struct application *application, const shore_range *region, uint64_t most, uint64_t *sides);

/* How many of a pillar's rows make a block. */
uint64_t pillars_block_rows(const struct application *application, const shore_range *pillar);

/* How many indices a range lies across. */
static inline uint64_t reach_of(shore_range range)
{
    return (range.count - 1) * range.step + 1;
}

#endif
