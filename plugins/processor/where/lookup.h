/* Looks a test up in the index of an extent. */
#ifndef SHORE_WHERE_LOOKUP_H
#define SHORE_WHERE_LOOKUP_H

#include "search.h"

/* Adds the rows of a span to a verdict, unless that would read more than `budget` bytes. `first` is the span's first
 * row in the verdict. */
shore_status lookup(struct search *search, const struct node *node, const struct span *span, uint32_t first,
                    uint64_t budget, struct verdict *verdict, bool *done);

#endif
