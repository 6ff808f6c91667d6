/* Compacts columns, a window of rows at a time.
 *
 * What is rewritten is the content that the window's view shows, and it is placed at that view's sequence number: above
 * all that the view has, and below all that was committed since. Whatever then no longer shows is dropped.
 */
#include <sys/param.h>

#include "round.h"
#include "stunted.h"

/* Fewer tiny neighbours than this are not worth merging. */
enum {
    LEAST_MERGED = 8
};

/* Below this size, a second copy of an extent takes less room than a second record of it. */
#define NEGLIGIBLE_SIZE SHORE_KIB(1)

/* A scalar extent of this size has statistics. */
#define SUMMARIZED_SIZE SHORE_KIB(64)

/* No more is rewritten between two looks at the clock. */
#define LARGEST_GROUP SHORE_MIB(64)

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
    shore_run *stunted;   /* rows whose tiles would be better made again */
    size_t stunted_count;
    shore_run *merged; /* rows that are rewritten as whole cells */
    size_t merged_count;
    shore_writing writing;
    bool unfinished;
};

/* A piece that would be better rewritten. */
struct loose {
    const shore_range *box;
    uint32_t ndim;
    shore_run run;
    uint64_t size;
    bool urgent; /* it is mostly hidden, or on the wrong backend */
};

static uint64_t size_of_rows(const shore_extent *extent, uint64_t rows)
{
    return extent->raw_size / extent->rows * rows;
}

static bool is_own(const struct window *window, const shore_placement *placement)
{
    return placement->row >= window->rows.row && placement->row - window->rows.row < window->rows.rows;
}

static bool is_astray(const struct window *window, const shore_placement *placement)
{
    const char *destination = window->round->destination;

    return destination && strcmp(placement->extent->backend, destination) != 0 &&
           !window->carried[placement - window->view.placements];
}

static shore_status look(struct window *window, const shore_view *view)
{
    const struct round *round = window->round;

    window->shown = round->task->host->allocate(window->arena, view->count * sizeof *window->shown);
    if (!window->shown)
        return SHORE_NO_MEMORY;
    shore_status status = round->core->plan(window->arena, view, view->run, window->cell, &window->plan);
    for (size_t i = 0; status == SHORE_OK && i < window->plan.piece_count; i++)
        window->shown[window->plan.pieces[i].placement - view->placements] += window->plan.pieces[i].run.rows;
    return status;
}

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
static shore_status list_merged(struct window *window, const struct loose *list, size_t count)
{
    const shore_host *host = window->round->task->host;
    const shore_plan *plan = &window->plan;
    double cell_elements = (double)shore_box_elements(window->cell, window->view.column.layout.ndim);
    size_t runs = count + plan->gap_count + plan->buried_count + window->stunted_count;

    struct edge *edges = host->allocate(window->arena, 2 * runs * sizeof *edges);
    window->merged = host->allocate(window->arena, runs * sizeof *window->merged);
    if (!edges || !window->merged)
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
    for (size_t i = 0; i < window->stunted_count; i++)
        end = add_edges(end, window->stunted[i], (struct edge){.stunted = 1});
    qsort(edges, 2 * runs, sizeof *edges, compare_edges);

    struct edge sum = {0};
    shore_run *last = NULL;
    for (const struct edge *edge = edges; edge < end; edge++) {
        bool sliced = sum.loose >= LEAST_MERGED && 2 * sum.elements >= cell_elements;
        if (edge->row > sum.row && sum.gaps == 0 && (sliced || sum.buried > 0 || sum.stunted > 0)) {
            if (!last || last->row + last->rows != sum.row) {
                last = &window->merged[window->merged_count++];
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
static size_t leave_out_merged(const struct window *window, struct loose *list, size_t count)
{
    size_t kept = 0;

    for (size_t i = 0; i < count; i++) {
        uint64_t first = list[i].run.row;
        uint64_t last = first + list[i].run.rows - 1;
        const shore_run *head = bsearch(&first, window->merged, window->merged_count, sizeof *head, compare_row_to_run);
        const shore_run *tail = bsearch(&last, window->merged, window->merged_count, sizeof *tail, compare_row_to_run);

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

/* Each window gets something done, however late it begins. */
static bool is_out_of_time(struct window *window)
{
    window->unfinished |= window->writing.written.count > 0 && round_is_over(window->round);
    return window->unfinished;
}

/* The cells are stored as the column's steps say, or else as they were. */
static shore_status prepare_writing(struct window *window)
{
    const shore_core *core = window->round->core;
    shore_writing *writing = &window->writing;

    if (writing->steps)
        return SHORE_OK;
    writing->column = window->view.column.id;
    writing->steps = json_array();
    shore_status status = writing->steps ? core->inherit_steps(core, &window->view, writing->steps)
                                         : shore_out_of_memory(window->round->task);
    return status == SHORE_OK ? core->check_steps(core, writing, &window->view.column.layout) : status;
}

/* Damaged rows stay where they are, for `shore check` to report. */
static shore_status rewrite(struct window *window, shore_run run, const shore_range *box)
{
    struct round *round = window->round;
    const shore_host *host = round->task->host;
    const shore_core *core = round->core;
    SHORE_SCRATCH(scratch, round->task);
    shore_range whole[SHORE_COLUMN_AXES];
    const shore_source *source = NULL;

    if (is_out_of_time(window))
        return SHORE_OK;

    shore_status status = prepare_writing(window);
    if (status == SHORE_OK)
        status = core->open_excerpt(core, &scratch.arena, &(shore_excerpt){&window->view, shore_range_of(run), box},
                                    &source);
    if (status != SHORE_OK)
        return status;

    shore_whole_region(source, whole);
    status = core->write_source(core, &window->writing, source, whole, box, &run);
    if (status != SHORE_DAMAGED || round->destination)
        return status;
    host->log(host, SHORE_LOG_WARNING, "compaction passes over damage; run `shore check`: %s", host->error());
    return SHORE_OK;
}

/* In groups that are whole tiles. */
static shore_status rewrite_merged(struct window *window, shore_run run)
{
    const shore_view *view = &window->view;
    uint64_t row_size = 1;
    uint64_t tile_rows = 1;
    shore_status status = SHORE_OK;

    for (size_t i = 0; window->stunted_count > 0 && i < view->count; i++) {
        row_size = MAX(row_size, size_of_rows(view->placements[i].extent, 1));
        tile_rows = MAX(tile_rows, view->placements[i].extent->tile_rows);
    }

    uint64_t group = roundup(howmany(LARGEST_GROUP, row_size), tile_rows);
    for (uint64_t done = 0; status == SHORE_OK && done < run.rows; done += group)
        status = rewrite(window, (shore_run){run.row + done, MIN(group, run.rows - done)}, window->cell);
    return status;
}

static shore_status rewrite_loose(struct window *window)
{
    struct loose *list = window->round->task->host->allocate(window->arena, window->plan.piece_count * sizeof *list);
    if (!list)
        return SHORE_NO_MEMORY;
    size_t count = list_loose(window, list);

    shore_status status = window->round->destination
                              ? SHORE_OK
                              : stunted_list(window->round->task->host, window->arena, &window->plan, window->rows,
                                             &window->stunted, &window->stunted_count);
    if (status == SHORE_OK)
        status = list_merged(window, list, count);
    if (status != SHORE_OK)
        return status;
    count = leave_out_merged(window, list, count);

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
            status = rewrite(window, group.run, group.box);
    }
    for (size_t i = 0; status == SHORE_OK && i < window->merged_count; i++)
        status = rewrite_merged(window, window->merged[i]);
    return status;
}

/* Plans again, with the new placements on top. A carried extent's twin shows exactly where that does. */
static shore_status look_again(struct window *window)
{
    const shore_written *written = &window->writing.written;
    const shore_written *added =
        &(shore_written){0, written->placements + window->carried_count, written->count - window->carried_count};
    shore_view both = window->view;

    both.count += added->count;
    both.placements = window->round->task->host->allocate(window->arena, both.count * sizeof *both.placements);
    if (!both.placements)
        return SHORE_NO_MEMORY;
    for (size_t i = 0; i < added->count; i++)
        added->placements[i].sequence = window->view.stamp.sequence;
    memcpy(both.placements, window->view.placements, window->view.count * sizeof *both.placements);
    memcpy(both.placements + window->view.count, added->placements, added->count * sizeof *both.placements);
    return look(window, &both);
}

static void count_kept(shore_visit *visit, const shore_placement *placement)
{
    visit->kept_placements++;
    visit->kept_bytes += size_of_rows(placement->extent, placement->rows);
}

static shore_status exchange(struct window *window, shore_visit *visit)
{
    struct round *round = window->round;
    const shore_written *added = &window->writing.written;
    size_t count = 0;

    shore_placement *hidden = round->task->host->allocate(window->arena, window->view.count * sizeof *hidden);
    if (!hidden)
        return SHORE_NO_MEMORY;
    for (size_t i = 0; i < window->view.count; i++) {
        const shore_placement *placement = &window->view.placements[i];
        if (is_own(window, placement) && (window->shown[i] == 0 || window->carried[i]))
            hidden[count++] = *placement;
        else if (is_own(window, placement))
            count_kept(visit, placement);
    }
    for (size_t i = 0; i < added->count; i++) {
        count_kept(visit, &added->placements[i]);
        round->rewritten_bytes += added->placements[i].extent->size;
    }
    if (count == 0 && added->count == 0)
        return SHORE_OK;

    /* What hides a placement, or was read in its stead, must be on the disk before that goes. */
    shore_status status = round->core->settle(round->core, 0);
    if (status == SHORE_OK)
        status = round->catalog->replace(round->instance, visit->column.id, added, hidden, count);
    round->dropped_extents += status == SHORE_OK ? count : 0;
    return status;
}

static shore_status verify_written(const struct window *window)
{
    const shore_written *written = &window->writing.written;
    const struct round *round = window->round;
    shore_status status = SHORE_OK;
    shore_damage *damage = NULL;
    size_t count = 0;

    for (size_t i = 0; status == SHORE_OK && count == 0 && i < written->count; i++) {
        if (written->placements[i].skip == 0)
            status = round->core->verify(round->core, window->arena, written->placements[i].extent, &damage, &count);
    }
    if (status == SHORE_OK && count > 0)
        return round->task->host->fail(SHORE_DAMAGED, "the new cells do not read back, so the old ones stay: %s",
                                       damage->error);
    return status;
}

/* Encoded extents that are placed whole go as they are: that is quicker, and keeps lossy ones small. */
static shore_status carry_encoded(struct window *window)
{
    const shore_core *core = window->round->core;
    shore_written *written = &window->writing.written;

    for (size_t i = 0; i < window->view.count; i++) {
        const shore_placement *placement = &window->view.placements[i];
        const shore_extent *extent = placement->extent;

        if (!is_own(window, placement) || !is_astray(window, placement) || shore_is_plain(extent) ||
            placement->rows < extent->rows || window->shown[i] == 0 || is_out_of_time(window))
            continue;
        shore_status status = core->carry(core, &window->writing, extent, window->view.column.layout.datatype);
        if (status != SHORE_OK)
            return status;

        written->placements[window->carried_count].row = placement->row;
        written->placements[window->carried_count++].sequence = placement->sequence;
        window->carried[i] = true;
    }
    return SHORE_OK;
}

static shore_status relocate_view(struct window *window)
{
    window->writing.backend = window->round->destination;

    shore_status status = carry_encoded(window);
    if (status == SHORE_OK)
        status = rewrite_loose(window);
    return status == SHORE_OK ? verify_written(window) : status;
}

/* Cells that are out of reach can be neither rewritten nor synced, so what they hide must stay. */
static shore_status require_reach(const struct window *window, const char *backend)
{
    const struct round *round = window->round;

    if (!round_may_use(round, backend))
        return round->task->host->fail(SHORE_NOT_FOUND, "the column needs a backend that this process cannot reach");
    return round->core->check_backend(round->core, backend);
}

/* The one that holds more than half of the bytes, if any does. */
static const char *main_backend(const shore_view *view)
{
    const char *leader = view->placements[0].extent->backend;
    double lead = 0;

    for (const shore_placement *placement = view->placements; placement < view->placements + view->count; placement++) {
        double size = (double)size_of_rows(placement->extent, placement->rows);

        lead += strcmp(placement->extent->backend, leader) == 0 ? size : -size;
        if (lead < 0) {
            leader = placement->extent->backend;
            lead = -lead;
        }
    }
    return leader;
}

static shore_status tidy_view(struct window *window)
{
    const shore_core *core = window->round->core;
    const shore_view *view = &window->view;
    shore_backend_traits traits;
    bool mixed = false;

    /* Until a column is given a backend by name, its cells stay where most of them are. */
    const char *backend = view->column.backend ? view->column.backend : main_backend(view);
    shore_status status = require_reach(window, backend);
    for (size_t i = 0; status == SHORE_OK && i < view->count; i++) {
        if (strcmp(view->placements[i].extent->backend, backend) != 0) {
            mixed = true;
            status = require_reach(window, view->placements[i].extent->backend);
        }
    }
    if (status == SHORE_OK)
        status = core->describe_backend(core, backend, &traits);

    /* Only a user takes cells to where they can be lost. */
    if (status != SHORE_OK || (mixed && traits.kind == SHORE_BACKEND_VOLATILE))
        return status;
    window->writing.backend = backend;
    status = rewrite_loose(window);
    if (status != SHORE_NO_SPACE)
        return status;

    /* With no room for new extents, dropping hidden ones is all the more useful. */
    core->end_writing(core, &window->writing, status);
    window->writing.written.count = 0;
    return SHORE_OK;
}

static shore_status compact_view(struct window *window, shore_visit *visit)
{
    shore_whole_box(&window->view.column.layout, window->cell);

    window->carried = window->round->task->host->allocate(window->arena, window->view.count * sizeof *window->carried);
    shore_status status = window->carried ? look(window, &window->view) : SHORE_NO_MEMORY;
    if (status == SHORE_OK)
        status = window->round->destination ? relocate_view(window) : tidy_view(window);
    if (status == SHORE_OK && window->writing.written.count > 0)
        status = look_again(window);
    return status == SHORE_OK ? exchange(window, visit) : status;
}

struct progress {
    struct round *round;
    shore_visit visit;
};

static shore_status compact_window(shore_task *task, void *context)
{
    SHORE_SCRATCH(scratch, task);
    struct progress *progress = context;
    struct round *round = progress->round;
    shore_visit visit = progress->visit;
    struct window window = {
        .round = round,
        .arena = &scratch.arena,
        .rows = {visit.row, SHORE_ALL_ROWS},
        .writing = {.arena = &scratch.arena, .durable = true},
    };

    shore_status status =
        round->catalog->window(round->instance, window.arena, visit.column.id, &window.rows, &window.view);
    if (status == SHORE_OK && window.view.count > 0)
        status = compact_view(&window, &visit);
    round->core->end_writing(round->core, &window.writing, status);
    json_decref(window.writing.steps);

    uint64_t end = window.rows.row + window.rows.rows;
    visit.row = status == SHORE_NOT_FOUND || end == SHORE_ROW_LIMIT ? SHORE_ALL_ROWS : end;
    if (!window.unfinished)
        progress->visit = visit;
    return status == SHORE_NOT_FOUND ? SHORE_OK : status;
}

shore_status compact_column(struct round *round, shore_visit *visit)
{
    struct progress progress = {round, *visit};
    shore_status status;

    do
        status = shore_while_pinned(round->task, compact_window, &progress);
    while (status == SHORE_OK && progress.visit.row != SHORE_ALL_ROWS && !round_is_over(round));
    *visit = progress.visit;
    return status;
}

shore_status compact(struct round *round)
{
    shore_visit visit = {0};

    for (;;) {
        SHORE_SCRATCH(scratch, round->task);
        shore_status status = round->catalog->next_visit(round->instance, &scratch.arena, round->thorough, &visit);
        if (status != SHORE_OK || visit.column.id == 0)
            return status;

        status = compact_column(round, &visit);
        round_defer(round, status == SHORE_OK ? round->catalog->save_visit(round->instance, &visit) : status);
        if (round_is_over(round))
            return SHORE_OK;
    }
}
