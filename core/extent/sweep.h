/* Cuts an axis into bands, in each of which the same ranges are present. */
#ifndef SHORE_CORE_EXTENT_SWEEP_H
#define SHORE_CORE_EXTENT_SWEEP_H

#include <shore/extent.h>

/* The next position at which a range comes or goes. */
struct sweep_event {
    uint64_t position;
    const shore_range *range;
    size_t key;
};

struct sweep {
    uint64_t start; /* of the band */
    uint64_t end;
    size_t *present; /* the keys of the band's ranges, in rising order */
    size_t count;

    uint64_t length;
    size_t *spare;
    struct sweep_event *events; /* a heap */
    size_t event_count;
};

/* Finds room for this many ranges. The sweep can then be begun any number of times. */
shore_status sweep_allocate(struct sweep *sweep, shore_arena *arena, size_t most);

void sweep_begin(struct sweep *sweep, uint64_t length);

/* Adds a range before the first band. It is not empty, lies within the length, and lasts until the sweep is over. */
void sweep_add(struct sweep *sweep, const shore_range *range, size_t key);

/* Moves to the next band; false if there is none. It costs nothing for ranges that are absent before and after. */
bool sweep_next(struct sweep *sweep);

#endif
