/* Fills a get's result from its plan: fixed-size elements in paint_fixed.c and paint_tiles.c, strings and bytes in
 * paint_variable.c. */
#ifndef SHORE_CORE_EXTENT_PAINT_H
#define SHORE_CORE_EXTENT_PAINT_H

#include <stdatomic.h>

#include "reader.h"

struct painting {
    const struct store *store;
    shore_arena *arena;
    const shore_view *view;
    shore_range region[SHORE_COLUMN_AXES];
    uint64_t per_row;          /* elements in the box */
    const shore_element *fill; /* not NULL if a plan has gaps */
    shore_cells *cells;
    _Atomic uint64_t bytes_read;
    bool planned; /* the view is small, so one plan serves every pass */
    shore_plan plan;
};

/* The arena lasts as long as the plan. */
typedef shore_status paint_step(struct painting *painting, shore_arena *arena, const shore_plan *plan, void *context);

/* Runs the step on plans that together cover the region, in order of row, and have nothing outside its rows. There are
 * none if there are no elements. */
shore_status paint_each_plan(struct painting *painting, paint_step *step, void *context);

/* cells->data has room for the result. */
shore_status paint_fixed(struct painting *painting, size_t element_size);

/* Paints pieces of one tiled extent, or the share with this number of so many, if threads divide its tiles. */
shore_status paint_tiles(struct painting *painting, const shore_piece *pieces, size_t count, size_t share,
                         size_t shares);

/* Finds room for the result, and allocates its offsets, which the caller frees after a failure. */
shore_status paint_variable(struct painting *painting);

/* How many pieces, from the first, are of one extent. There is at least one. */
size_t paint_count_siblings(const shore_piece *pieces, size_t count);

/* Where the rows of a run lie in the result. */
shore_run paint_locate(const struct painting *painting, shore_run run);

/* Names, in this thread's error message, the rows at which the piece's reader failed. */
shore_status paint_fail(const shore_piece *piece, const struct reader *reader, shore_status status);

#endif
