/* Maps elements from one array to another, such as a piece from its extent to a get's result, as stretches that are
 * contiguous in both. */
#ifndef SHORE_CORE_EXTENT_WALK_H
#define SHORE_CORE_EXTENT_WALK_H

#include <shore/builtin/services.h>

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
    } axes[SHORE_COLUMN_AXES];
};

/* Starts at the first stretch of `shared`, which is not empty, and lies in both regions. */
void walk_between(struct walk *walk, uint32_t axes, const shore_range *shared, const shore_range *source,
                  const shore_range *target);

/* The same for a piece of a get of the region `wanted`, from a region of its extent, or from all of that for NULL.
 * False if they share nothing. */
bool walk_begin(struct walk *walk, const shore_piece *piece, const shore_range *within, const shore_range *wanted);

/* Copies all of the elements. */
void walk_copy(struct walk *walk, size_t element_size, const void *source, void *target);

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
