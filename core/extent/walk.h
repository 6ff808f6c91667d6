/* Maps the elements of a piece from its extent to a get's result, as stretches that are contiguous in both. */
#ifndef SHORE_CORE_EXTENT_WALK_H
#define SHORE_CORE_EXTENT_WALK_H

#include <shore/stage.h>

/* All positions and lengths count elements. */
struct walk {
    uint64_t elements;
    uint64_t stretch;    /* the length of each */
    uint64_t widest_gap; /* between two stretches, in the extent */
    uint64_t source_end; /* one past the last element in the extent */
    uint64_t source;     /* where the present stretch starts in the extent, */
    uint64_t target;     /* and in the result */
    uint32_t depth;      /* the axes that lead from stretch to stretch, innermost first */
    struct walk_axis {
        uint64_t count;
        uint64_t index;
        uint64_t source_stride;
        uint64_t target_stride;
    } axes[1 + SHORE_MAX_DIMS];
};

/* Starts at the first stretch of a piece that was planned for this run and box. */
void walk_begin(struct walk *walk, const shore_piece *piece, shore_run run, const shore_range *box);

/* Moves from the first stretch to a later one. */
void walk_skip(struct walk *walk, uint64_t stretches);

static inline void walk_next(struct walk *walk)
{
    for (struct walk_axis *axis = walk->axes; axis < walk->axes + walk->depth; axis++) {
        walk->source += axis->source_stride;
        walk->target += axis->target_stride;
        if (++axis->index < axis->count)
            return;
        axis->index = 0;
        walk->source -= axis->count * axis->source_stride;
        walk->target -= axis->count * axis->target_stride;
    }
}

#endif
