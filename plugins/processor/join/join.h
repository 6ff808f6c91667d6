/* A join of data sets on the trixel, and perhaps the time, that their elements lie in. Each is scanned into buckets,
 * which are matched. For co-aligned objects each fragment's daemon does that, and the owner collects the results. */
#ifndef SHORE_JOIN_H
#define SHORE_JOIN_H

#include <shore/builtin/spread.h>

#include "buckets.h"

enum {
    MOST_SIDES = 8
};

enum role {
    VALUE,
    PLACE,
    TIME,
    ROLES
};

/* One of the data sets. */
struct side {
    enum function function;
    const shore_source *columns[ROLES]; /* as they were opened; that of the times may be NULL */
    const shore_source *aligned[ROLES]; /* with one shape */
};

struct join {
    shore_task *task;
    json_t *step;
    int level;
    struct key mask; /* the bits of the indices that must be equal; without times, none of those */
    struct side sides[MOST_SIDES];
    size_t count;
};

/* Rows of the place, perhaps the time, and a value for each side, in the order of the first two. */
struct table {
    double *cells; /* from malloc */
    uint64_t rows;
};

static inline size_t join_width(const struct join *join)
{
    return 1 + (join->mask.time != 0) + join->count;
}

/* sides.c: reads the step, and opens what it names. */
shore_status sides_open(struct join *join, const shore_source *input);

/* scan.c: collects the elements of sources that have one shape, or only those in the rows of a fragment. */
shore_status scan(const struct join *join, const shore_source *const *sources, const shore_row_set *rows,
                  struct buckets *buckets);

/* match.c */

/* Gives a table its room, or refuses one that is too large. */
shore_status table_reserve(const struct join *join, uint64_t rows, struct table *table);

/* Makes the result from the buckets of each side. */
shore_status match(const struct join *join, const struct buckets *buckets, struct table *table);

/* spread.c */

/* Whether all elements that can match lie in fragments with one number. The other functions need that. */
bool spread_is_alike(const struct join *join);

/* Whether the fragments with each number are at one daemon. */
shore_status spread_is_together(const struct join *join, bool *together);

/* Collects the elements of a side that lie in a fragment. */
shore_status spread_scan(const struct join *join, const struct side *side, uint32_t fragment, struct buckets *buckets);

/* Has each fragment's daemon make its part of the result. */
shore_status spread_join(const struct join *join, struct table *table);

#endif
