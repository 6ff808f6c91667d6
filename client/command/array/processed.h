/* Holds the result of a get with `where`, a level or steps. Only the store knows which cells make a part of it, so it
 * is got whole: into memory or, if it is large, into an unnamed file. */
#ifndef SHORE_COMMAND_ARRAY_PROCESSED_H
#define SHORE_COMMAND_ARRAY_PROCESSED_H

#include "window.h"

/* Starts zeroed, and must not move. */
struct processed {
    struct window window; /* shows the result */
    shore_cells cells;
    void *memory;
    size_t mapped; /* its size, if it is a file */
};

#define AUTO_PROCESSED __attribute__((cleanup(processed_clear))) struct processed

/* Whether steps of the column or of the workflow change what a get gives. */
bool processed_by_default(const struct window *stored);

/* `options` are added to the window's. */
shore_status processed_get(struct processed *processed, const struct window *stored, json_t *options);
void processed_clear(struct processed *processed);

#endif
