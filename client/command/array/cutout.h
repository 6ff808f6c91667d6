/* Copies a box out of cells that are in memory. */
#ifndef SHORE_COMMAND_ARRAY_CUTOUT_H
#define SHORE_COMMAND_ARRAY_CUTOUT_H

#include <shore/format.h>

#include "elements.h"

/* `elements` comes with its datatype and count. `buffer` and `limit` are as for window_get. */
shore_status cutout_copy(const shore_cells *cells, const shore_box *box, void *buffer, size_t limit,
                         struct elements *elements);

#endif
