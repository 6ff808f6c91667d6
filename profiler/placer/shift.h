/* One stretch of carrying extents between tiers, under the maintenance lock and at a bounded rate.
 *
 * An extent gets its new place only when that has been read back and is on the disk. A kill before then leaves garbage.
 */
#ifndef SHORE_PLACER_SHIFT_H
#define SHORE_PLACER_SHIFT_H

#include "settings.h"

struct shift {
    shore_task *task;
    const struct settings *settings;
    bool paced;
    double end;       /* on the host's clock, if it is paced */
    double pace;      /* the Unix time until which earlier carrying, by any process, has used up the rate */
    double searching; /* seconds */
    bool unfinished;
    bool blocked;   /* some extents found no room */
    size_t damaged; /* extents, which stay for `shore check` to report */
    const uint64_t *own_leases;
    size_t own_lease_count;
    bool own_damaged; /* one of them was written under one of those */
};

shore_status shift_occupancy(struct shift *shift, const char *backend, shore_occupancy *occupancy);

/* The bytes that may be carried now. If there are none, the shift is unfinished. */
uint64_t shift_allowance(struct shift *shift);

shore_status shift_search(struct shift *shift, shore_arena *arena, shore_search search, shore_resident **residents,
                          size_t *count);

/* What became of the first residents of a list. */
struct delivery {
    size_t carried;
    size_t damaged;
    uint64_t bytes; /* of both */
};

/* Takes residents to the first of the targets that has room and accepts them, until none has or the shift is over. Only
 * copies go to a volatile one. */
shore_status shift_deliver(struct shift *shift, const shore_resident *residents, size_t count,
                           const struct tier *targets, size_t target_count, bool as_copies, struct delivery *delivery);

#endif
