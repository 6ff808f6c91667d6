/* Goes through a run and a box of a view in parts of bounded size. */
#include "parts.h"

#include <sys/param.h>

#include "../arena.h"

static int compare_first_rows(const void *one, const void *other)
{
    uint64_t first = ((const shore_placement *)one)->row;
    uint64_t second = ((const shore_placement *)other)->row;

    return (first > second) - (first < second);
}

/* Lists, by first row, the placements that reach into the run. */
static shore_placement *list_reaching(shore_arena *arena, const shore_view *view, shore_run run, size_t *count)
{
    shore_placement *list = arena_grow(arena, NULL, 0, sizeof *list);

    *count = 0;
    for (const shore_placement *at = view->placements; list && at < view->placements + view->count; at++) {
        if (at->row >= run.row + run.rows || at->row + at->rows <= run.row)
            continue;
        list = arena_grow(arena, list, *count, sizeof *list);
        if (list)
            list[(*count)++] = *at;
    }
    if (list)
        qsort(list, *count, sizeof *list, compare_first_rows);
    return list;
}

/* For strings and bytes, the largest mean among the extents. */
static uint64_t element_size_of(shore_datatype datatype, const shore_placement *placements, size_t count)
{
    uint64_t size = shore_datatype_size(datatype);

    if (size > 0)
        return size;
    for (size_t i = 0; i < count; i++) {
        const shore_extent *extent = placements[i].extent;
        size = MAX(size, extent->size / (extent->rows * shore_box_elements(extent->box, extent->ndim)));
    }
    return MAX(size, sizeof(uint64_t));
}

/* Moves a view on to later rows. Its placements gather at the start of the list, from which `*next` feeds them. */
static void advance(shore_view *view, shore_run run, size_t *next, size_t count)
{
    shore_placement *list = view->placements;
    size_t kept = 0;

    while (*next < count && list[*next].row < run.row + run.rows)
        list[view->count++] = list[(*next)++];
    for (size_t i = 0; i < view->count; i++) {
        if (list[i].row + list[i].rows > run.row)
            list[kept++] = list[i];
    }
    view->count = kept;
    view->run = run;
}

shore_status parts_visit(const shore_view *view, shore_run run, const shore_range *box, uint64_t most_bytes,
                         part_visitor *visit, void *context)
{
    SCOPED_ARENA arena = {0};
    const shore_layout *layout = &view->column.layout;
    shore_status status = SHORE_OK;
    size_t count;
    size_t next = 0;

    shore_view narrow = {view->column, .placements = list_reaching(&arena, view, run, &count)};
    if (!narrow.placements)
        return SHORE_NO_MEMORY;
    uint64_t element_size = element_size_of(layout->datatype, narrow.placements, count);
    struct split split = split_rows(run.rows, box, layout->ndim, MAX(most_bytes / element_size, 1), 1);

    for (size_t i = 0; status == SHORE_OK && i < split.parts; i++) {
        struct part part = split_part(&split, i);
        shore_range part_box[SHORE_MAX_DIMS];

        part_select(&part, box, layout->ndim, part_box);
        advance(&narrow, (shore_run){run.row + part.run.row, part.run.rows}, &next, count);
        status = visit(context, &part, &narrow, part_box, part.elements * element_size);
    }
    return status;
}
