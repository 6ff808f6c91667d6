/* The inspector stage: adds to a query's answer what takes a look at the cells or their extents. */
#include <sys/param.h>

#include "../../common/flags.h"
#include "digest.h"
#include "selection.h"

struct inspection {
    const shore_name *name;
    digest_text digest;
};

static shore_status find_all(shore_task *task, shore_arena *arena, const shore_name *name, shore_view *view)
{
    return task->core->catalog->find(task->core->catalog_instance, arena, name, (shore_run){0, SHORE_ALL_ROWS}, view);
}

static shore_status digest_named(shore_task *task, void *context)
{
    SHORE_SCRATCH(scratch, task);
    struct inspection *inspection = context;
    shore_view view;

    shore_status status = find_all(task, &scratch.arena, inspection->name, &view);
    return status == SHORE_OK ? digest_column(task, &view, &inspection->digest) : status;
}

static void add_text(XXH3_state_t *state, const char *text)
{
    XXH3_128bits_update(state, text, strlen(text) + 1);
}

static shore_status digest_object(shore_task *task, digest_text *digest)
{
    const shore_name *object = &task->request->name;
    XXH3_state_t state = {0};
    shore_named_column *columns;
    size_t count;

    XXH3_128bits_reset(&state);
    shore_status status =
        task->core->catalog->list_columns(task->core->catalog_instance, task->arena, object, &columns, &count);
    for (size_t i = 0; status == SHORE_OK && i < count; i++) {
        struct inspection column = {&columns[i].name};
        const char *within = column.name->doid + strlen(object->doid);

        status = shore_while_pinned(task, digest_named, &column);
        if (status != SHORE_OK)
            return task->host->fail(status, "%s/%s: %s", column.name->doid, column.name->column, task->host->error());
        add_text(&state, within);
        add_text(&state, column.name->column);
        add_text(&state, column.digest.text);
    }
    *digest = digest_finish(&state);
    return status;
}

static shore_status add_digest(shore_task *task)
{
    struct inspection inspection = {&task->request->name};

    shore_status status = inspection.name->column ? shore_while_pinned(task, digest_named, &inspection)
                                                  : digest_object(task, &inspection.digest);
    return status == SHORE_OK ? shore_answer(task, "digest", json_string(inspection.digest.text)) : status;
}

struct listing {
    shore_task *task;
    json_t *boxes;
    shore_run whole; /* the last entry's rows, if they are complete */
};

static shore_status list_box(void *context, const shore_view *view, shore_run run, const shore_range *box,
                             const shore_range *positions)
{
    struct listing *listing = context;
    shore_layout layout = shore_layout_of_box(&view->column.layout, box);
    bool whole = shore_same_layout(&layout, &view->column.layout);

    (void)positions;
    if (whole && listing->whole.rows > 0 && listing->whole.row + listing->whole.rows == run.row) {
        run = (shore_run){listing->whole.row, listing->whole.rows + run.rows};
        json_array_remove(listing->boxes, json_array_size(listing->boxes) - 1);
    }
    listing->whole = whole ? run : (shore_run){0};

    json_t *entry = json_pack("[I, I, o]", (json_int_t)run.row, (json_int_t)run.rows,
                              whole ? json_null() : shore_box_to_json(box, layout.ndim));
    return json_array_append_new(listing->boxes, entry) == 0 ? SHORE_OK : shore_out_of_memory(listing->task);
}

static shore_status add_boxes(shore_task *task)
{
    struct listing listing = {task, json_array()};
    shore_range cell[SHORE_MAX_DIMS];
    shore_view view;

    shore_status status = shore_answer(task, "boxes", listing.boxes);
    if (status == SHORE_OK)
        status = find_all(task, task->arena, &task->request->name, &view);
    if (status != SHORE_OK)
        return status;
    shore_whole_box(&view.column.layout, cell);
    return task->core->each_written(&view, cell, list_box, &listing);
}

static int compare_rows(const void *one, const void *other)
{
    const shore_placement *placements[] = {one, other};

    return (placements[0]->row > placements[1]->row) - (placements[0]->row < placements[1]->row);
}

static shore_status add_boundaries(shore_task *task)
{
    json_t *boundaries = json_array();
    uint64_t end = 0;
    int failed = 0;
    shore_view view;

    shore_status status = shore_answer(task, "boundaries", boundaries);
    if (status == SHORE_OK)
        status = find_all(task, task->arena, &task->request->name, &view);
    if (status != SHORE_OK || view.count == 0)
        return status;

    qsort(view.placements, view.count, sizeof *view.placements, compare_rows);
    for (const shore_placement *next = view.placements; next < view.placements + view.count; next++) {
        if (next->row >= end && next->row > 0)
            failed |= json_array_append_new(boundaries, json_integer((json_int_t)next->row));
        end = MAX(end, next->row + next->rows);
    }
    return failed ? shore_out_of_memory(task) : SHORE_OK;
}

/* The flag may be set only if `subject` is not NULL. `needed` says what that is. */
static shore_status check_needs(shore_task *task, const char *key, const char *subject, const char *needed)
{
    if (shore_flag(task, key) && !subject)
        return task->host->fail(SHORE_INVALID, "the option \"%s\" needs %s", key, needed);
    return check_flag(task, key);
}

static shore_status inspect(void *instance, shore_task *task)
{
    const shore_name *name = &task->request->name;

    (void)instance;
    shore_status status = check_needs(task, "digest", name->doid, "a doid");
    if (status == SHORE_OK)
        status = check_needs(task, "boxes", name->column, "a column");
    if (status == SHORE_OK)
        status = check_needs(task, "boundaries", name->column, "a column");
    if (status == SHORE_OK)
        status = check_needs(task, "revision", name->snapshot ? NULL : name->doid, "a doid, and no snapshot");
    if (status == SHORE_OK)
        status = check_needs(task, "statistics", name->column, "a column");
    if (status == SHORE_OK)
        status = check_needs(task, "ranges", shore_text(task, "where"), "\"where\"");
    if (status == SHORE_OK && (shore_text(task, "where") || shore_flag(task, "statistics")))
        status = shore_while_pinned(task, selection_describe, NULL);
    if (status == SHORE_OK && shore_flag(task, "revision"))
        status = task->core->catalog->describe_revision(task->core->catalog_instance, name, task->reply);
    if (status == SHORE_OK && shore_flag(task, "boxes"))
        status = add_boxes(task);
    if (status == SHORE_OK && shore_flag(task, "boundaries"))
        status = add_boundaries(task);
    return status == SHORE_OK && shore_flag(task, "digest") ? add_digest(task) : status;
}

static const shore_role roles[] = {{"query", "request result", NULL, inspect}, {NULL}};

static const shore_option options[] = {{"boundaries", "query"},
                                       {"boxes", "query"},
                                       {"digest", "query"},
                                       {"ranges", "query"},
                                       {"revision", "query"},
                                       {"statistics", "query"},
                                       {NULL}};

SHORE_EXPORT const shore_stage shore_plugin_descriptor = {
    .plugin = {SHORE_PLUGIN(stage, "inspector")},
    .roles = roles,
    .options = options,
};
