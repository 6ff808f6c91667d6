/* Chooses what of a window is worth writing again: pieces that are tiny, mostly hidden or astray, and rows that are
 * better as whole cells. */
#include "choice.h"

#include <sys/param.h>

#include "stunted.h"

/* Fewer tiny neighbours than this are not worth merging. */
enum {
    LEAST_MERGED = 8
};

/* Below this size, a second copy of an extent takes less room than a second record of it. */
#define NEGLIGIBLE_SIZE SHORE_KIB(1)

/* A scalar extent of this size has statistics. */
#define SUMMARIZED_SIZE SHORE_KIB(64)

/* Of loose pieces or merged rows, about so much is rewritten between two looks at the clock. */
#define LARGEST_GROUP SHORE_MIB(64)

struct choice {
    const struct window *window;
    shore_run *stunted; /* rows whose tiles would be better made again */
    size_t stunted_count;
    shore_run *merged; /* rows that are rewritten as whole cells */
    size_t merged_count;
    struct rewrite *rewrites;
    size_t count;
};

/* A piece that would be better rewritten. */
struct loose {
    const shore_range *box;
    uint32_t ndim;
    shore_run run;
    uint64_t size;
    bool urgent; /* it is mostly hidden, or on the wrong backend */
};

/* At a row, these are added to what holds for the rows from there on. */
struct edge {
    uint64_t row;
    int64_t loose;   /* pieces */
    double elements; /* of a cell, in those pieces */
    int64_t gaps;
    int64_t buried;
    int64_t stunted;
};

static int compare_edges(const void *one, const void *other)
{
    uint64_t first = ((const struct edge *)one)->row;
    uint64_t second = ((const struct edge *)other)->row;

    return (first > second) - (first < second);
}

static struct edge *add_edges(struct edge *next, shore_run run, struct edge edge)
{
    next[0] = (struct edge){run.row, edge.loose, edge.elements, edge.gaps, edge.buried, edge.stunted};
    next[1] = (struct edge){run.row + run.rows, -edge.loose, -edge.elements, -edge.gaps, -edge.buried, -edge.stunted};
    return next + 2;
}

/* Lists, in order, the rows to rewrite as whole cells: those that are buried, and complete ones that are stunted or
 * consist mostly of many loose slices. */
static shore_status list_merged(struct choice *choice, const struct loose *list, size_t count)
{
    const struct window *window = choice->window;
    const shore_plan *plan = &window->plan;
    double cell_elements = (double)shore_box_elements(window->cell, window->view.column.layout.ndim);
    size_t runs = count + plan->gap_count + plan->buried_count + choice->stunted_count;

    struct edge *edges = window_allocate(window, 2 * runs, sizeof *edges);
    choice->merged = window_allocate(window, runs, sizeof *choice->merged);
    if (!edges || !choice->merged)
        return SHORE_NO_MEMORY;

    struct edge *end = edges;
    for (size_t i = 0; i < count; i++) {
        double elements = (double)shore_box_elements(list[i].box, list[i].ndim);
        end = add_edges(end, list[i].run, (struct edge){.loose = 1, .elements = elements});
    }
    for (size_t i = 0; i < plan->gap_count; i++)
        end = add_edges(end, plan->gaps[i], (struct edge){.gaps = 1});
    for (size_t i = 0; i < plan->buried_count; i++)
        end = add_edges(end, plan->buried[i], (struct edge){.buried = 1});
    for (size_t i = 0; i < choice->stunted_count; i++)
        end = add_edges(end, choice->stunted[i], (struct edge){.stunted = 1});
    qsort(edges, 2 * runs, sizeof *edges, compare_edges);

    struct edge sum = {0};
    shore_run *last = NULL;
    for (const struct edge *edge = edges; edge < end; edge++) {
        bool sliced = sum.loose >= LEAST_MERGED && 2 * sum.elements >= cell_elements;
        if (edge->row > sum.row && sum.gaps == 0 && (sliced || sum.buried > 0 || sum.stunted > 0)) {
            if (!last || last->row + last->rows != sum.row) {
                last = &choice->merged[choice->merged_count++];
                last->row = sum.row;
            }
            last->rows = edge->row - last->row;
        }
        sum = (struct edge){edge->row,
                            sum.loose + edge->loose,
                            sum.elements + edge->elements,
                            sum.gaps + edge->gaps,
                            sum.buried + edge->buried,
                            sum.stunted + edge->stunted};
    }
    return SHORE_OK;
}

static int compare_row_to_run(const void *key, const void *item)
{
    uint64_t row = *(const uint64_t *)key;
    const shore_run *run = item;

    return (row >= run->row + run->rows) - (row < run->row);
}

/* Cuts from each end of a piece the rows that are merged, and drops the pieces of which nothing is left. */
static size_t leave_out_merged(const struct choice *choice, struct loose *list, size_t count)
{
    size_t kept = 0;

    for (size_t i = 0; i < count; i++) {
        uint64_t first = list[i].run.row;
        uint64_t last = first + list[i].run.rows - 1;
        const shore_run *head = bsearch(&first, choice->merged, choice->merged_count, sizeof *head, compare_row_to_run);
        const shore_run *tail = bsearch(&last, choice->merged, choice->merged_count, sizeof *tail, compare_row_to_run);

        if (head && head == tail)
            continue;
        first = head ? head->row + head->rows : first;
        list[kept] = list[i];
        list[kept++].run = (shore_run){first, (tail ? tail->row : last + 1) - first};
    }
    return kept;
}

static int compare_loose(const void *one, const void *other)
{
    const struct loose *first = one;
    const struct loose *second = other;
    int order = memcmp(first->box, second->box, first->ndim * sizeof *first->box);

    return order != 0 ? order : (first->run.row > second->run.row) - (first->run.row < second->run.row);
}

/* Lossy cells can only be written again without loss, which takes more room. */
static bool is_wasteful(const shore_extent *extent, uint64_t hidden_rows)
{
    uint64_t rows = extent->placed_rows - hidden_rows;

    return 2 * rows <= extent->rows && (!extent->lossy || size_of_rows(extent, rows) < extent->size);
}

/* An extent that a copy or a snapshot shares would only be stored twice. Scalars need some length for statistics. */
static bool is_tiny(const shore_extent *extent, uint64_t size)
{
    if (extent->placed_rows > extent->rows || extent->lossy)
        return size < NEGLIGIBLE_SIZE;
    return size < (extent->ndim == 0 && !extent->variable && extent->statistics.size == 0 ? SUMMARIZED_SIZE
                                                                                          : SHORE_SMALL_EXTENT);
}

/* Lists them by box, then by row. */
static size_t list_loose(const struct window *window, struct loose *list)
{
    size_t count = 0;

    for (size_t i = 0; i < window->plan.piece_count; i++) {
        const shore_piece *piece = &window->plan.pieces[i];
        const shore_placement *placement = piece->placement;
        const shore_extent *extent = placement->extent;
        uint64_t hidden = placement->rows - window->shown[placement - window->view.placements];
        uint64_t size = size_of_rows(extent, piece->run.rows);

        bool wasteful = is_wasteful(extent, hidden);
        bool astray = is_astray(window, placement);
        if (is_own(window, placement) && (window->round->destination ? astray : wasteful || is_tiny(extent, size)))
            list[count++] = (struct loose){extent->box, extent->ndim, piece->run, size, astray || wasteful};
    }
    qsort(list, count, sizeof *list, compare_loose);
    return count;
}

static shore_status add_rewrite(struct choice *choice, shore_run run, const shore_range *box)
{
    const struct window *window = choice->window;

    choice->rewrites =
        window->round->task->host->grow(window->arena, choice->rewrites, choice->count, sizeof(struct rewrite));
    if (!choice->rewrites)
        return SHORE_NO_MEMORY;
    choice->rewrites[choice->count++] = (struct rewrite){run, box};
    return SHORE_OK;
}

/* Pieces of one box that follow each other go together. */
static shore_status add_loose(struct choice *choice, const struct loose *list, size_t count)
{
    shore_status status = SHORE_OK;

    for (size_t first = 0, end; status == SHORE_OK && first < count; first = end) {
        struct loose group = list[first];
        for (end = first + 1;
             end < count && group.size < LARGEST_GROUP && list[end].run.row == group.run.row + group.run.rows &&
             shore_same_box(list[end].box, group.box, group.ndim);
             end++) {
            group.run.rows += list[end].run.rows;
            group.size += list[end].size;
            group.urgent |= list[end].urgent;
        }
        if (group.urgent || end - first >= LEAST_MERGED)
            status = add_rewrite(choice, group.run, group.box);
    }
    return status;
}

/* The rows that are merged at a time, which are whole tiles. A slice tells the size of its cell by its share of it. */
static uint64_t rows_in_group(const struct window *window)
{
    const shore_view *view = &window->view;
    double cell_elements = (double)shore_box_elements(window->cell, view->column.layout.ndim);
    double row_size = 1;
    uint64_t tile_rows = 1;

    for (size_t i = 0; i < view->count; i++) {
        const shore_extent *extent = view->placements[i].extent;
        double elements = (double)shore_box_elements(extent->box, extent->ndim);

        row_size = MAX(row_size, (double)size_of_rows(extent, 1) * cell_elements / MAX(elements, 1));
        tile_rows = MAX(tile_rows, extent->tile_rows);
    }

    uint64_t rows = (uint64_t)((double)LARGEST_GROUP / row_size);
    return roundup(MAX(rows, 1), tile_rows);
}

static shore_status add_merged(struct choice *choice)
{
    uint64_t group = rows_in_group(choice->window);
    shore_status status = SHORE_OK;

    for (const shore_run *run = choice->merged; run < choice->merged + choice->merged_count; run++) {
        for (uint64_t done = 0; status == SHORE_OK && done < run->rows; done += group)
            status =
                add_rewrite(choice, (shore_run){run->row + done, MIN(group, run->rows - done)}, choice->window->cell);
    }
    return status;
}

shore_status choose_rewrites(const struct window *window, struct rewrite **rewrites, size_t *count)
{
    struct choice choice = {window};

    struct loose *loose = window_allocate(window, window->plan.piece_count, sizeof *loose);
    if (!loose)
        return SHORE_NO_MEMORY;
    size_t loose_count = list_loose(window, loose);

    shore_status status =
        window->round->destination ? SHORE_OK : stunted_list(window, &choice.stunted, &choice.stunted_count);
    if (status == SHORE_OK)
        status = list_merged(&choice, loose, loose_count);
    if (status == SHORE_OK)
        status = add_loose(&choice, loose, leave_out_merged(&choice, loose, loose_count));
    if (status == SHORE_OK)
        status = add_merged(&choice);
    *rewrites = choice.rewrites;
    *count = choice.count;
    return status;
}
