/* Tells what the placer would do, and on what evidence. */
#include <sys/param.h>

#include "placer.h"

static const char *const standing_names[] = {
    [STANDING_FIT] = "fit",
    [STANDING_ASLEEP] = "not loaded",
    [STANDING_SUSPECT] = "to be retried",
    [STANDING_RESTING] = "has refused",
    [STANDING_FAILED] = "failed",
    [STANDING_FULL] = "full",
    [STANDING_VOLATILE] = "volatile",
};

static json_t *error_of(const shore_task *task, const char *backend)
{
    if (!task->profile)
        return NULL;

    pthread_mutex_lock(&task->profile->mutex);
    const struct outage *outage = profile_find_outage(task->profile, backend);
    json_t *error = outage ? task->host->text_to_json(outage->error) : NULL;
    pthread_mutex_unlock(&task->profile->mutex);
    return error;
}

static json_t *describe_contender(const shore_task *task, const struct wish *wish, const struct contender *contender)
{
    json_auto_t *entry =
        json_pack("{s:s, s:s, s:i, s:o*}", "backend", contender->backend, "standing",
                  standing_names[contender->standing], "samples", 0, "error", error_of(task, contender->backend));

    if (contender->estimate.samples > 0 &&
        (json_object_update_new(entry, estimate_to_json(&contender->estimate, unix_time())) != 0 ||
         json_object_set_new(entry, "storing", json_real(pace_seconds(contender->estimate.pace, wish->size))) != 0))
        return NULL;
    return json_incref(entry);
}

/* Where the placer has no say, the one backend stands for the ranking. */
static shore_status rank_only(const shore_task *task, const struct wish *wish, struct ranking *ranking)
{
    shore_backend_traits traits = {wish->named};

    shore_status status = wish->named ? SHORE_OK : task->core->describe_backend(task->core, NULL, &traits);
    if (status != SHORE_OK)
        return status;
    ranking->all[ranking->count++] = choice_assess(task, wish, traits.name);
    ranking->reason = wish->named ? "named" : "default";
    return SHORE_OK;
}

static shore_status explain_wish(struct placer *placer, shore_task *task, const struct wish *wish)
{
    json_auto_t *contenders = json_array();
    struct ranking ranking;
    int failed = 0;

    shore_status status = candidates_rank(placer, task, wish, &ranking);
    if (status == SHORE_OK && ranking.count == 0)
        status = rank_only(task, wish, &ranking);
    if (status != SHORE_OK)
        return status;

    for (size_t i = 0; i < ranking.count; i++)
        failed |= json_array_append_new(contenders, describe_contender(task, wish, &ranking.all[i]));
    bool placed = ranking.all[0].standing < STANDING_FULL;
    failed |= json_object_update_new(task->reply,
                                     json_pack("{s:{s:I, s:s, s:s?, s:s}, s:O, s:O*}", "next_put", "bytes",
                                               (json_int_t)wish->size, "ack", wish->durable ? "durable" : "committed",
                                               "backend", placed ? ranking.all[0].backend : NULL, "reason",
                                               placed ? ranking.reason : "refused", "candidates", contenders, "rule",
                                               wish->named ? NULL : settings_rule(&placer->settings, wish->doid)));
    return failed ? shore_out_of_memory(task) : SHORE_OK;
}

/* Like the last put, as far as the task does not say otherwise. A column that has had none is taken to get one row. */
static struct wish next_wish(const shore_task *task, const shore_column *column, json_t *last)
{
    const char *ack =
        json_string_value(json_object_get(json_object_get(task->dictionary, "ack") ? task->dictionary : last, "ack"));
    json_t *bytes = json_object_get(json_object_get(task->dictionary, "bytes") ? task->dictionary : last, "bytes");
    shore_range cell[SHORE_MAX_DIMS];

    shore_whole_box(&column->layout, cell);
    uint64_t row_size = shore_box_elements(cell, column->layout.ndim) * shore_datatype_size(column->layout.datatype);
    return (struct wish){
        .doid = task->request->name.doid,
        .named = column->backend,
        .automatic = task->core->automatic,
        .durable = ack && strcmp(ack, "durable") == 0,
        .size = bytes ? (uint64_t)json_integer_value(bytes) : MAX(row_size, 1),
    };
}

shore_status explain_column(struct placer *placer, shore_task *task)
{
    const shore_core *core = task->core;
    const shore_name *name = &task->request->name;
    json_t *bytes = json_object_get(task->dictionary, "bytes");
    json_auto_t *description = json_object();
    shore_view view;

    if (!name->column)
        return task->host->fail(SHORE_INVALID, "a doid and a column are needed");
    if (bytes && json_integer_value(bytes) <= 0)
        return task->host->fail(SHORE_INVALID, "the option \"bytes\" must be a whole number above 0");
    shore_status status = core->catalog->find(core->catalog_instance, task->arena, name, (shore_run){0}, &view);
    if (status == SHORE_OK)
        status = core->catalog->describe(core->catalog_instance, name, SHORE_OMIT_NOTHING, description);
    if (status != SHORE_OK)
        return status;

    json_t *last = json_object_get(description, "last_put");
    json_t *past = json_pack("{s:O, s:O?}", "backends", json_object_get(description, "backends"), "last_put", last);
    if (json_object_update_new(task->reply, past) != 0)
        return shore_out_of_memory(task);
    struct wish wish = next_wish(task, &view.column, last);
    return explain_wish(placer, task, &wish);
}

static shore_status add_tier(shore_task *task, const struct tier *tier, json_t *tiers)
{
    shore_occupancy occupancy;

    shore_status status = task->core->catalog->occupancy(task->core->catalog_instance, tier->backend, &occupancy);
    if (status != SHORE_OK)
        return status;

    json_t *entry = json_pack("{s:s, s:o?, s:I, s:I}", "backend", tier->backend, "capacity",
                              tier->capacity == UNLIMITED ? NULL : json_integer((json_int_t)tier->capacity), "bytes",
                              (json_int_t)occupancy.bytes, "copied_bytes", (json_int_t)occupancy.copied_bytes);
    return json_array_append_new(tiers, entry) == 0 ? SHORE_OK : shore_out_of_memory(task);
}

shore_status explain_placement(struct placer *placer, shore_task *task)
{
    const struct settings *settings = &placer->settings;
    json_t *allowed = json_array();
    json_t *tiers = json_array();
    size_t count = settings->tier_count > 0 ? settings->tier_count : settings->backend_count;

    int failed = json_object_set_new(task->reply, "auto", allowed) | json_object_set_new(task->reply, "tiers", tiers);
    for (size_t i = 0; !failed && i < count; i++)
        failed = json_array_append_new(
            allowed, json_string(settings->tier_count > 0 ? settings->tiers[i].backend : settings->backends[i]));

    shore_status status = failed ? shore_out_of_memory(task) : SHORE_OK;
    for (size_t i = 0; status == SHORE_OK && i < settings->tier_count; i++)
        status = add_tier(task, &settings->tiers[i], tiers);
    return status;
}
