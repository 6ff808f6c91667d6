/* Finds the rows of a tiled column that came in so few at a time that their tiles are far from their shape. */
#include "stunted.h"

#include <sys/param.h>

/* Rows that cannot fill a tile are made again only when their extents would grow by this factor, so that each row is
 * written few times. */
enum {
    LEAST_GROWTH = 8
};

static int compare_rows(const void *one, const void *other)
{
    uint64_t first = ((const shore_piece *)one)->run.row;
    uint64_t second = ((const shore_piece *)other)->run.row;

    return (first > second) - (first < second);
}

/* An extent that a copy or a snapshot shares would only be stored twice. */
static bool is_candidate(const struct window *window, const shore_placement *placement)
{
    const shore_extent *extent = placement->extent;

    return shore_is_stunted(extent) && extent->placed_rows <= extent->rows && is_own(window, placement);
}

shore_status stunted_list(const struct window *window, shore_run **runs, size_t *count)
{
    const shore_plan *plan = &window->plan;
    shore_piece *pieces = window_allocate(window, plan->piece_count, sizeof *pieces);
    size_t found = 0;

    *runs = window_allocate(window, plan->piece_count, sizeof **runs);
    *count = 0;
    if (!pieces || !*runs)
        return SHORE_NO_MEMORY;
    for (size_t i = 0; i < plan->piece_count; i++) {
        if (is_candidate(window, plan->pieces[i].placement))
            pieces[found++] = plan->pieces[i];
    }
    qsort(pieces, found, sizeof *pieces, compare_rows);

    for (size_t next = 0; next < found;) {
        shore_run run = pieces[next].run;
        uint64_t wanted = 0;

        for (; next < found && pieces[next].run.row <= run.row + run.rows; next++) {
            const shore_extent *extent = pieces[next].placement->extent;

            run.rows = MAX(run.rows, pieces[next].run.row + pieces[next].run.rows - run.row);
            wanted = MAX(wanted, MIN(extent->tile_rows, LEAST_GROWTH * extent->rows));
        }
        if (run.rows >= wanted)
            (*runs)[(*count)++] = run;
    }
    return SHORE_OK;
}
