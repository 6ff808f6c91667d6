/* Copies a block into a result that is too large for the caches. */
#ifndef SHORE_STENCIL_OUTFLOW_H
#define SHORE_STENCIL_OUTFLOW_H

#include <shore/source.h>

/* `source` is all of `box`, and `target` is `region`, which holds that. Returns false, having copied nothing, where an
 * ordinary copy is as good or the region has steps. */
bool outflow_copy(uint32_t axes, size_t element_size, const shore_range *box, const void *source,
                  const shore_range *region, void *target);

#endif
