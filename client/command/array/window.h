/* Presents some rows of a column, and a slice of their cells, as an array whose boxes can be put and got. */
#ifndef SHORE_COMMAND_ARRAY_WINDOW_H
#define SHORE_COMMAND_ARRAY_WINDOW_H

#include <shore/format.h>

#include "elements.h"
#include "sink.h"

/* All pointers are borrowed. */
struct window {
    shore_t *store;
    const char *doid;
    const char *column;
    json_t *options; /* of each call */
    shore_datatype datatype;
    shore_box box; /* where the array starts in the column, and its shape; axis 0 is rows, and may be SHORE_APPEND */
    bool sliced;
    uint64_t step[SHORE_MAX_AXES]; /* if sliced */
    json_t *fill;                  /* or NULL */
    struct sink *sink;             /* takes the puts in place of the store; or NULL */
    const shore_cells *held;       /* serves the gets in place of the store; or NULL */
};

/* Makes it show all of the column that a query has described. */
void window_cover(struct window *window, json_t *column);

/* The box that is all of the window. */
shore_box window_whole(const struct window *window);

/* Visits all of it, in boxes that leave room for a double beside each element. */
shore_status window_visit(const struct window *window, shore_status (*visit)(void *, const shore_box *), void *context);

/* A new object with its doid, column, row, rows, datatype and shape. NULL if memory ran out. */
json_t *window_report(const struct window *window);

/* The option `slice` for a box of the window; JSON null if it needs none. NULL if memory ran out. */
json_t *window_slice(const struct window *window, const shore_box *box);

/* Puts no rows, which gives the column its datatype, its shape and what the options say. */
shore_status window_create(struct window *window);

/* The same for a draft, which gets the attributes, dimensions and steps of the column that a query has described. */
shore_status window_create_like(const struct window *window, json_t *column);

/* After an append, the window lies on the rows that it took. */
shore_status window_put(struct window *window, const shore_box *box, const struct elements *elements);

/* One get of the store. It is verbatim, unless the window's options say otherwise. */
shore_status window_get_cells(const struct window *window, const shore_box *box, shore_cells *cells);

/* Reads into `buffer`, which fits the box, or else into memory of the elements' own. SHORE_TOO_SMALL if strings or
 * bytes take more than `limit` bytes, unless that is 0. */
shore_status window_get(const struct window *window, const shore_box *box, void *buffer, size_t limit,
                        struct elements *elements);

#endif
