/* Goes through a run and a box of a view in parts of bounded size, in the order of a get's result. */
#ifndef SHORE_CORE_EXTENT_PARTS_H
#define SHORE_CORE_EXTENT_PARTS_H

#include <shore/catalog.h>

#include "split.h"

/* `view` has the part's rows as its run, and only the placements that reach them. `size` is a guess for strings. */
typedef shore_status part_visitor(void *context, const struct part *part, const shore_view *view,
                                  const shore_range *box, uint64_t size);

/* There must be at least one element. A part has about `most_bytes` at most, or one element. */
shore_status parts_visit(const shore_view *view, shore_run run, const shore_range *box, uint64_t most_bytes,
                         part_visitor *visit, void *context);

#endif
