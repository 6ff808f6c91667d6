/* Fills a window: a box of an input, with its ghost zone on all sides. */
#ifndef SHORE_STENCIL_WINDOW_H
#define SHORE_STENCIL_WINDOW_H

#include "application.h"

/* Its first `kept` rows are there already. `scratch` has as much room as the window. */
shore_status window_fill(const struct application *application, const struct operand *input,
                         const shore_stencil_block *block, int64_t kept, void *window, void *scratch);

#endif
