/* The threshold of `count_above`. */
#ifndef SHORE_PROCESSOR_REDUCE_THRESHOLD_H
#define SHORE_PROCESSOR_REDUCE_THRESHOLD_H

#include "reduction.h"

/* Sets the reduction's `threshold` or `thresholds`. `given` is the step's input before it was unpacked, and `cells` has
 * the shape and the labels of that without the reduced axis. */
shore_status threshold_read(shore_task *task, const shore_source *given, const shore_source *cells,
                            struct reduction *reduction);

/* Reads the reduction's thresholds for the cells of a reading. The caller frees them. */
shore_status threshold_load(const struct reading *reading, double **thresholds);

#endif
