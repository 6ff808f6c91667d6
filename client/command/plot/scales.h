/* Names the axes of a figure, and puts ticks on them. */
#ifndef SHORE_COMMAND_PLOT_SCALES_H
#define SHORE_COMMAND_PLOT_SCALES_H

#include "bins.h"

/* Its dimension, or else "row" or "axis N". */
void scales_name_axis(json_t *description, int axis, char *name, size_t size);

/* For a direction of `pixels` pixels. Its ticks have the values of the column that is named as its dimension, if that
 * fits, and else indices. With `rising` it reverses a direction whose coordinates fall. */
shore_status scales_for_direction(const struct binning *binning, struct direction *direction, int pixels, bool rising,
                                  struct scale *scale);

/* For the figure's range. `part` may be NULL. */
void scales_for_values(struct figure *figure, json_t *description, const char *part);

#endif
