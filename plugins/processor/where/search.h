/* A search for the rows that meet an expression. It goes through windows of rows, on all cores. In each, statistics and
 * indices first decide what they can, and only the rest is read. Bitmaps count from a window's first row. */
#ifndef SHORE_WHERE_SEARCH_H
#define SHORE_WHERE_SEARCH_H

#include "../common/bins.h"
#include "screen.h"

/* Rows of a column that come from one extent. */
struct span {
    const shore_extent *extent;
    shore_run run;
    uint64_t skip;
};

/* What an operand holds. */
struct holding {
    const shore_source *source; /* of the search's rows, with zeros where they are not written */
    struct span *spans;         /* in order; they are the rows that are written */
    size_t count;
};

struct window {
    shore_run run;
    roaring_bitmap_t *chosen;
    uint64_t before; /* the chosen rows of earlier windows */
};

struct search {
    shore_task *task;
    struct expression expression;
    struct screen screen;
    shore_run run;
    struct holding *holdings; /* for each operand */
    struct window *windows;
    size_t window_count;
    _Atomic uint64_t bytes_read;
};

/* spans.c */

/* Fills an operand's holding from a view. */
shore_status spans_gather(struct search *search, size_t operand, const shore_view *view);

/* Cuts the rows that may be chosen into windows. */
shore_status spans_cut_windows(struct search *search);

/* Goes through the parts of a holding's spans that lie in a window. `span` starts zeroed. */
bool spans_next(const struct holding *holding, shore_run window, struct span *span);

/* sift.c */

struct verdict {
    roaring_bitmap_t *sure;
    roaring_bitmap_t *possible; /* with the sure ones */
};

#define AUTO_VERDICT __attribute__((cleanup(verdict_clear))) struct verdict

void verdict_clear(struct verdict *verdict);

/* Says what it can of the rows `among` without reading cells. What it says of others means nothing. */
shore_status sift(struct search *search, shore_run window, const struct node *node, const roaring_bitmap_t *among,
                  struct verdict *verdict);

/* examine.c: sets a window's chosen rows. For shore_core's `share`. */
shore_status examine_window(void *search, size_t index);

/* chosen.c: takes over the windows' bitmaps. NULL, with those freed, if memory ran out. */
shore_row_set *chosen_new(struct search *search);

#endif
