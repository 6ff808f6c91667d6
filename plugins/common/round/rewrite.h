/* Writes cells of a window again, where they are or in the round's destination. */
#ifndef SHORE_ROUND_REWRITE_H
#define SHORE_ROUND_REWRITE_H

#include "window.h"

/* The window has been planned. The new extents wait in its writing, and may be none. SHORE_NOT_FOUND if the column must
 * be left to a process that can reach its backends. */
shore_status rewrite_window(struct window *window);

#endif
