/* Fills a window: a box of an input, with its ghost zone on all sides. */
#ifndef SHORE_STENCIL_WINDOW_H
#define SHORE_STENCIL_WINDOW_H

#include "application.h"

struct window {
    const struct operand *input;
    const shore_stencil_block *block;
    uint32_t lead; /* on the axes before this, it has one index */
    int64_t kept;  /* so many indices of that axis, from the first, are filled already */
    char *data;
    char *scratch; /* as much room again */
};

shore_status window_fill(const struct application *application, const struct window *window);

#endif
