/* The verifier stage: reads extents back, all of them for `check`, and the unsynced ones after a reboot. */
#include "../../common/flags.h"

struct scan {
    int64_t after; /* the id of the last extent looked at */
    bool recovering;
    bool finished;
    uint64_t extents;
    uint64_t bytes;
    shore_damage *damage;
    size_t damage_count;
    json_t *silent; /* by backend, the error with which it timed out, since it would again for each extent */
};

static shore_status verify_extent(shore_task *task, struct scan *scan, const shore_extent *extent)
{
    const shore_host *host = task->host;
    json_t *silence = json_object_get(scan->silent, extent->backend);

    shore_status status = silence
                              ? host->fail(SHORE_TIMEOUT, "%s", json_string_value(silence))
                              : task->core->verify(task->core, task->arena, extent, &scan->damage, &scan->damage_count);
    if (status == SHORE_TIMEOUT && !silence)
        json_object_set_new(scan->silent, extent->backend, host->text_to_json(host->error()));
    scan->extents++;
    scan->bytes += extent->size;

    /* A check reports whatever keeps it from reading. Recovery drops a put only if its bytes are surely gone. */
    if (status == SHORE_OK || status == SHORE_NO_MEMORY || scan->recovering)
        return status;

    const char *error = host->duplicate(task->arena, host->error(), strlen(host->error()) + 1);
    scan->damage = host->grow(task->arena, scan->damage, scan->damage_count, sizeof *scan->damage);
    if (!error || !scan->damage)
        return SHORE_NO_MEMORY;
    scan->damage[scan->damage_count++] = (shore_damage){extent->id, {0, extent->rows}, error, status != SHORE_DAMAGED};
    return SHORE_OK;
}

/* Cells that a volatile backend has lost stay in the catalogue, or older ones, or a fill, would show in their place. */
static bool may_be_torn(const shore_core *core, const shore_extent *extent)
{
    shore_backend_traits traits;

    return !extent->durable && core->describe_backend(core, extent->backend, &traits) == SHORE_OK &&
           traits.kind != SHORE_BACKEND_VOLATILE && core->check_backend(core, extent->backend) == SHORE_OK;
}

static shore_status verify_some(shore_task *task, void *context)
{
    SHORE_SCRATCH(scratch, task);
    const shore_core *core = task->core;
    struct scan *scan = context;
    shore_extent *extents;
    size_t count;

    shore_status status =
        core->catalog->list_extents(core->catalog_instance, &scratch.arena, scan->after, &extents, &count);
    for (size_t i = 0; status == SHORE_OK && i < count; i++) {
        scan->after = extents[i].id;
        if (!scan->recovering || may_be_torn(core, &extents[i]))
            status = verify_extent(task, scan, &extents[i]);
    }
    scan->finished = status == SHORE_OK && count == 0;
    return status;
}

static shore_status verify_all(shore_task *task, struct scan *scan)
{
    shore_status status = SHORE_OK;

    while (status == SHORE_OK && !scan->finished)
        status = shore_while_pinned(task, verify_some, scan);
    return status;
}

/* Damage to the catalogue is a finding like any other. */
static shore_status note_catalog(shore_task *task, json_t *report, shore_status status)
{
    if (status != SHORE_DAMAGED)
        return status;
    json_t *entry = json_pack("{s:o}", "error", task->host->text_to_json(task->host->error()));
    return json_array_append_new(report, entry) == 0 ? SHORE_OK : shore_out_of_memory(task);
}

/* Reports the rows in which the damage shows. Where a later put hides it, it does no harm. */
static shore_status report_hit(shore_task *task, const shore_hit *hit, json_t *report)
{
    SHORE_SCRATCH(scratch, task);
    const shore_core *core = task->core;
    shore_range cell[SHORE_MAX_DIMS];
    shore_view view;
    shore_plan plan;

    shore_status status = core->catalog->find(core->catalog_instance, &scratch.arena, &hit->name, hit->run, &view);
    if (status != SHORE_OK)
        return status == SHORE_NOT_FOUND ? SHORE_OK : status;

    shore_whole_box(&view.column.layout, cell);
    status = core->plan(&scratch.arena, &view, hit->run, cell, &plan);
    for (size_t i = 0; status == SHORE_OK && i < plan.piece_count; i++) {
        const shore_piece *piece = &plan.pieces[i];
        if (piece->placement->extent->id != hit->damage->extent || piece->placement->sequence != hit->sequence)
            continue;

        json_t *entry = json_pack("{s:s, s:s, s:s?, s:I, s:I, s:o}", "doid", hit->name.doid, "column", hit->name.column,
                                  "snapshot", hit->name.snapshot, "row", (json_int_t)piece->run.row, "rows",
                                  (json_int_t)piece->run.rows, "error", task->host->text_to_json(hit->damage->error));
        if (json_array_append_new(report, entry) != 0 ||
            (hit->damage->unreachable && json_object_set(entry, "unreachable", json_true()) != 0))
            status = shore_out_of_memory(task);
    }
    return status;
}

static shore_status report_damage(shore_task *task, const struct scan *scan, json_t *report)
{
    const shore_core *core = task->core;
    shore_hit *hits;
    size_t count;

    if (scan->damage_count == 0)
        return SHORE_OK;
    shore_status status =
        core->catalog->locate(core->catalog_instance, task->arena, scan->damage, scan->damage_count, &hits, &count);
    for (size_t i = 0; status == SHORE_OK && i < count; i++)
        status = report_hit(task, &hits[i], report);
    return status;
}

static shore_status report_dropped(shore_task *task, json_t *report)
{
    const shore_core *core = task->core;
    bool acknowledge = shore_flag(task, "acknowledge");
    json_t *list = acknowledge ? json_array() : report;

    shore_status status = acknowledge ? shore_answer(task, "acknowledged", list) : SHORE_OK;
    return status == SHORE_OK ? core->catalog->list_dropped(core->catalog_instance, acknowledge, list) : status;
}

/* A backend that cannot be listed is left out. If it has cells, they have been reported. */
static shore_status count_files(shore_task *task, const struct scan *scan)
{
    const shore_core *core = task->core;
    json_t *counts = json_object();
    const char **backends;
    size_t count = 0;

    shore_status status = shore_answer(task, "files", counts);
    if (status == SHORE_OK)
        status = core->catalog->list_backends(core->catalog_instance, task->arena, &backends, &count);
    for (size_t i = 0; status == SHORE_OK && i < count; i++) {
        SHORE_SCRATCH(scratch, task);
        shore_location *files;
        size_t found;

        if (core->is_worth_trying(core, backends[i], true) && !json_object_get(scan->silent, backends[i]) &&
            core->list_files(core, &scratch.arena, backends[i], &files, &found) == SHORE_OK &&
            json_object_set_new(counts, backends[i], json_integer((json_int_t)found)) != 0)
            status = shore_out_of_memory(task);
    }
    return status;
}

static shore_status check(void *instance, shore_task *task)
{
    const shore_core *core = task->core;
    json_auto_t *silent = json_object();
    struct scan scan = {.silent = silent};

    (void)instance;
    shore_status status = check_flag(task, "acknowledge");
    if (status != SHORE_OK)
        return status;

    json_t *report = json_array();
    status = shore_answer(task, "damaged", report);
    if (status == SHORE_OK)
        status = note_catalog(task, report, core->catalog->verify(core->catalog_instance));
    if (status == SHORE_OK)
        status = note_catalog(task, report, verify_all(task, &scan));
    if (status == SHORE_OK)
        status = note_catalog(task, report, report_damage(task, &scan, report));
    if (status == SHORE_OK)
        status = note_catalog(task, report, report_dropped(task, report));
    if (status == SHORE_OK)
        status = note_catalog(task, report, count_files(task, &scan));
    if (status == SHORE_OK)
        status = shore_tally(task, "checked_extents", scan.extents);
    return status == SHORE_OK ? shore_tally(task, "checked_bytes", scan.bytes) : status;
}

static shore_status recover(void *instance, shore_task *task)
{
    const shore_core *core = task->core;
    struct scan scan = {.recovering = true};

    (void)instance;
    shore_status status = core->catalog->begin_recovery(core->catalog_instance, &scan.after);
    if (status != SHORE_OK || scan.after < 0)
        return status;

    status = verify_all(task, &scan);
    if (status == SHORE_OK)
        status = core->catalog->end_recovery(core->catalog_instance, scan.damage, scan.damage_count);
    if (status != SHORE_OK)
        return task->host->fail(status, "verifying recent puts after a reboot: %s", task->host->error());
    return json_object_set(task->dictionary, "rebooted", json_true()) == 0 ? SHORE_OK : shore_out_of_memory(task);
}

static const shore_role roles[] = {
    {"check", NULL, "result", check},
    {"recover", NULL, "result", recover},
    {NULL},
};

static const shore_option options[] = {{"acknowledge", "check"}, {NULL}};

SHORE_EXPORT const shore_stage shore_plugin_descriptor = {
    .plugin = {SHORE_PLUGIN(stage, "verifier")},
    .roles = roles,
    .options = options,
};
