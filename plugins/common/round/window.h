/* The rows of a column that are being compacted. */
#ifndef SHORE_ROUND_WINDOW_H
#define SHORE_ROUND_WINDOW_H

#include "round.h"

struct window {
    struct round *round;
    shore_arena *arena;
    shore_run rows; /* the placements that start here are this window's own */
    shore_view view;
    shore_range cell[SHORE_MAX_DIMS];
    shore_plan plan;
    uint64_t *shown;      /* for each placement, the rows in which it shows */
    bool *carried;        /* and whether its extent has been taken to the destination as it is */
    size_t carried_count; /* their twins come first in the writing */
    shore_writing writing;
    bool unfinished; /* the round ended before all was rewritten */
};

/* NULL if memory ran out. */
static inline void *window_allocate(const struct window *window, size_t count, size_t item_size)
{
    return window->round->task->host->allocate(window->arena, count * item_size);
}

static inline uint64_t size_of_rows(const shore_extent *extent, uint64_t rows)
{
    return extent->raw_size / extent->rows * rows;
}

static inline bool is_own(const struct window *window, const shore_placement *placement)
{
    return placement->row >= window->rows.row && placement->row - window->rows.row < window->rows.rows;
}

/* Whether it has yet to be taken to the round's destination. */
static inline bool is_astray(const struct window *window, const shore_placement *placement)
{
    const char *destination = window->round->destination;

    return destination && strcmp(placement->extent->backend, destination) != 0 &&
           !window->carried[placement - window->view.placements];
}

#endif
