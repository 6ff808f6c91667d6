/* Writes cells of a window again, where they are or in the round's destination. */
#include "rewrite.h"

#include "choice.h"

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

static shore_status rewrite_chosen(struct window *window)
{
    struct rewrite *chosen;
    size_t count;

    shore_status status = choose_rewrites(window, &chosen, &count);
    for (size_t i = 0; status == SHORE_OK && i < count; i++)
        status = rewrite(window, chosen[i].run, chosen[i].box);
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

static shore_status relocate(struct window *window)
{
    window->writing.backend = window->round->destination;

    shore_status status = carry_encoded(window);
    if (status == SHORE_OK)
        status = rewrite_chosen(window);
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

static shore_status tidy(struct window *window)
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
    status = rewrite_chosen(window);
    if (status != SHORE_NO_SPACE)
        return status;

    /* With no room for new extents, dropping hidden ones is all the more useful. */
    core->end_writing(core, &window->writing, status);
    window->writing.written.count = 0;
    return SHORE_OK;
}

shore_status rewrite_window(struct window *window)
{
    return window->round->destination ? relocate(window) : tidy(window);
}
