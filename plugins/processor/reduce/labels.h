/* The shape and the labels of a reduction's result. */
#ifndef SHORE_PROCESSOR_REDUCE_LABELS_H
#define SHORE_PROCESSOR_REDUCE_LABELS_H

#include "reduction.h"

/* Makes `cells` like the input without the reduced axis, and without the coordinates that have that. It has a row at
 * least. */
shore_status labels_drop_axis(shore_task *task, const struct reduction *reduction, shore_source *cells);

/* The coordinate of the groups. */
shore_status labels_of_groups(shore_task *task, const struct reduction *reduction, const shore_source **coordinate);

/* Describes the reduction's source, given those cells. */
shore_status labels_of_result(shore_task *task, const shore_source *cells, struct reduction *reduction);

#endif
