/* Finds the rows of a tiled column that came in so few at a time that their tiles are far from their shape. */
#ifndef SHORE_ROUND_STUNTED_H
#define SHORE_ROUND_STUNTED_H

#include "window.h"

/* Lists, in order, the runs of the window's own that are worth making again. */
shore_status stunted_list(const struct window *window, shore_run **runs, size_t *count);

#endif
