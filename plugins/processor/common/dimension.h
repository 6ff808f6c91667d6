/* The axis that a step names in its key `dim`. */
#ifndef SHORE_PROCESSOR_DIMENSION_H
#define SHORE_PROCESSOR_DIMENSION_H

#include <shore/builtin/services.h>

/* `dim` is a name, or a number that counts from the last axis if it is negative. A source with one axis needs none.
 * SHORE_MISMATCH if there is no such axis. */
shore_status dimension_find(const shore_host *host, json_t *dim, const shore_source *source, uint32_t *axis);

/* The dimension's own coordinate, or NULL. */
const shore_source *dimension_coordinate(const shore_source *source, uint32_t axis);

/* SHORE_MISMATCH if a source of another object, which has been aligned with the model, has other values in the
 * coordinate of a dimension. Times may differ. */
shore_status dimensions_require_same(shore_task *task, const shore_source *model, const shore_source *source);

#endif
