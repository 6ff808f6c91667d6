/* One round of maintenance, which holds the store's maintenance lock. */
#ifndef SHORE_MAINTENANCE_ROUND_H
#define SHORE_MAINTENANCE_ROUND_H

#include <shore/stage.h>

struct round {
    shore_task *task;
    const shore_core *core;
    const shore_catalog *catalog;
    void *instance; /* the catalogue's */
    bool thorough;  /* look at every column and file, not only at those known to need it */
    double end;     /* when to stop, and leave the rest to a later round */
    uint64_t rewritten_bytes;
    uint64_t dropped_extents;
    uint64_t freed_bytes;
};

static inline bool round_is_over(struct round *round)
{
    if (round->task->host->now() < round->end)
        return false;
    round->task->urgency = SHORE_MAINTAIN_SOON;
    return true;
}

/* Drops placements that no longer show, and rewrites those that are tiny or mostly hidden. */
shore_status compact(struct round *round);

/* Frees the bytes of extents that nothing needs any more. */
shore_status collect(struct round *round);

/* Frees what ended leases left behind, which no extent ever accounted for. */
shore_status sweep(struct round *round);

#endif
