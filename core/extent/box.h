/* Arithmetic on strided ranges and boxes. */
#ifndef SHORE_CORE_EXTENT_BOX_H
#define SHORE_CORE_EXTENT_BOX_H

#include <shore/extent.h>

/* The run from a range's first index to its last. */
static inline shore_run range_span(shore_range range)
{
    return (shore_run){range.start, range.count ? (range.count - 1) * range.step + 1 : 0};
}

/* The indices that two ranges share; the count is 0 if there are none. */
shore_range range_intersect(shore_range one, shore_range other);

/* Where the indices of `part` stand among those of `whole`, which has them all. */
shore_range range_locate(shore_range part, shore_range whole);

/* The inverse: the indices that stand at `positions` in `whole`. */
shore_range range_select(shore_range whole, shore_range positions);

/* The region of these rows and this box. */
void region_make(shore_range rows, const shore_range *box, uint32_t ndim, shore_range *region);

/* As shore_core's `intersect`. False if the boxes share nothing. */
bool box_intersect(const shore_range *box, const shore_range *within, uint32_t ndim, shore_range *in_cell,
                   shore_range *in_within);

#endif
