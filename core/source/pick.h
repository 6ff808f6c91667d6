/* Some indices of an axis of a source, as a source. */
#ifndef SHORE_CORE_SOURCE_PICK_H
#define SHORE_CORE_SOURCE_PICK_H

#include <shore/builtin/services.h>

/* As shore_core's `pick`. */
shore_status pick_indices(shore_task *task, uint32_t axis, shore_pick pick, const shore_source **source);

/* Notes a pick that the source's cells have had already, and makes it of the coordinates. */
shore_status pick_labels(shore_task *task, uint32_t axis, shore_pick pick, shore_labels *labels);

/* How many of the indices that are left after a pick, and those before it, came from below this one of the column. */
uint64_t pick_count_before(const shore_pick *pick, uint64_t index);

#endif
