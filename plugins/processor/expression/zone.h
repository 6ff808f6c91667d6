/* What `in` takes besides a list: a region, a period or intervals, as a set of STARE indices. */
#ifndef SHORE_EXPRESSION_ZONE_H
#define SHORE_EXPRESSION_ZONE_H

#include "../stare/library/cover.h"
#include "../stare/library/intervals.h"
#include "build.h"

struct zone {
    shore_stare_set inner; /* indices that it has */
    shore_stare_set outer; /* with those that it may have */
    struct region *region; /* which decides those; or NULL */
};

/* The arguments are constants. */
const struct node *build_zone(struct builder *builder, const char *where, const struct node *subject, const char *name,
                              const struct node *const *arguments, size_t count);

bool zone_has(const struct zone *zone, int64_t index);

#endif
