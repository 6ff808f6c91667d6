/* Fills a get's result from its plan: fixed-size elements in paint_fixed.c, strings and bytes in paint_variable.c. */
#ifndef SHORE_CORE_EXTENT_PAINT_H
#define SHORE_CORE_EXTENT_PAINT_H

#include <stdatomic.h>

#include "reader.h"

struct painting {
    const struct store *store;
    shore_arena *arena;
    shore_plan plan;
    shore_run run;
    const shore_range *box;
    uint64_t per_row;          /* elements in the box */
    const shore_element *fill; /* not NULL if the plan has gaps */
    shore_cells *cells;
    _Atomic uint64_t bytes_read;
};

/* cells->data has room for the result. */
shore_status paint_fixed(struct painting *painting, size_t element_size);

/* Finds room for the result, and allocates its offsets, which the caller frees after a failure. */
shore_status paint_variable(struct painting *painting);

/* Closes a piece's reader and, if it failed, names the rows in this thread's error message. */
shore_status paint_end_piece(struct painting *painting, const shore_piece *piece, struct reader *reader,
                             shore_status status);

#endif
