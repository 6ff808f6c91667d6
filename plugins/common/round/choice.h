/* Chooses what of a window is worth writing again. */
#ifndef SHORE_ROUND_CHOICE_H
#define SHORE_ROUND_CHOICE_H

#include "window.h"

struct rewrite {
    shore_run run;
    const shore_range *box;
};

/* The window has been planned. The list lives in its arena. */
shore_status choose_rewrites(const struct window *window, struct rewrite **rewrites, size_t *count);

#endif
