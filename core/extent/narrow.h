/* Goes through a view in order of row, and shows a few of its rows at a time as a view of their own. */
#ifndef SHORE_CORE_EXTENT_NARROW_H
#define SHORE_CORE_EXTENT_NARROW_H

#include <shore/stage.h>

struct narrowing {
    shore_view view; /* the present rows, with only the placements that reach them */
    size_t capacity;
    const shore_placement **reaching; /* all that reach the whole run, by first row */
    size_t count;
    size_t next;
};

#define AUTO_NARROWING __attribute__((cleanup(narrow_end))) struct narrowing

/* Needs narrow_end even after a failure. */
shore_status narrow_begin(struct narrowing *narrowing, const shore_view *view, shore_run run);
void narrow_end(struct narrowing *narrowing);

/* Moves on to a run that starts and ends no earlier than the last. */
shore_status narrow_to(struct narrowing *narrowing, shore_run run);

/* Visits the run in windows, in each of which about `most` placements start. */
shore_status narrow_each_window(const shore_view *view, shore_run run, size_t most, shore_view_visitor *visit,
                                void *context);

#endif
