/* Fills a get's result from its plan: fixed-size elements in paint_fixed.c, strings and bytes in paint_variable.c. */
#ifndef SHORE_CORE_EXTENT_PAINT_H
#define SHORE_CORE_EXTENT_PAINT_H

#include <stdatomic.h>

#include "reader.h"

struct painting {
    const struct store *store;
    shore_arena *arena;
    const shore_view *view;
    shore_run run;
    const shore_range *box;
    uint64_t per_row;          /* elements in the box */
    const shore_element *fill; /* not NULL if a plan has gaps */
    shore_cells *cells;
    _Atomic uint64_t bytes_read;
    bool planned; /* the view is small, so one plan serves every pass */
    shore_plan plan;
};

/* The arena lasts as long as the plan. */
typedef shore_status paint_step(struct painting *painting, shore_arena *arena, const shore_plan *plan, void *context);

/* Runs the step on plans that together cover the run, in order of row. There are none if there are no elements. */
shore_status paint_each_plan(struct painting *painting, paint_step *step, void *context);

/* cells->data has room for the result. */
shore_status paint_fixed(struct painting *painting, size_t element_size);

/* Finds room for the result, and allocates its offsets, which the caller frees after a failure. */
shore_status paint_variable(struct painting *painting);

/* Closes a reader, and counts what it read. */
void paint_close(struct painting *painting, struct reader *reader);

/* Names, in this thread's error message, the rows at which the piece's reader failed. */
shore_status paint_fail(const shore_piece *piece, const struct reader *reader, shore_status status);

#endif
