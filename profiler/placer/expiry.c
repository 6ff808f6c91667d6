/* Deletes the objects that a rule lets expire. */
#include "placer.h"

/* In seconds. A look at all objects is followed by a pause, which grows with the time that it took. */
#define LEAST_PAUSE 1.0
#define PAUSE_PER_SECOND 20
#define ROUND_TIME 1.0

/* An earlier rule that covers the object, or anything below it, has the say. */
static bool is_spared(json_t *rules, size_t index, const char *doid)
{
    size_t length = strlen(doid);

    while (index-- > 0) {
        const char *prefix = rule_text(json_array_get(rules, index), "prefix");
        if (shore_covers(prefix, doid) || (strncmp(prefix, doid, length) == 0 && prefix[length] == '/'))
            return true;
    }
    return false;
}

static shore_status apply_rule(shore_task *task, json_t *rules, size_t index, bool thorough)
{
    SHORE_SCRATCH(scratch, task);
    const shore_core *core = task->core;
    const shore_host *host = task->host;
    json_t *rule = json_array_get(rules, index);
    uint64_t seconds = (uint64_t)json_integer_value(json_object_get(rule, "expire"));
    const char **doids = NULL;
    size_t count = 0;

    shore_status status = core->catalog->list_idle(core->catalog_instance, &scratch.arena, rule_text(rule, "prefix"),
                                                   seconds, &doids, &count);
    double end = host->now() + ROUND_TIME;
    for (size_t i = 0; status == SHORE_OK && i < count && (thorough || host->now() < end); i++) {
        if (is_spared(rules, index, doids[i]))
            continue;

        status = core->catalog->remove_idle(core->catalog_instance, doids[i], seconds);
        if (status == SHORE_OK)
            host->log(host, SHORE_LOG_INFO, "the object \"%s\" has expired", doids[i]);
        if (status == SHORE_CHANGED || status == SHORE_NOT_FOUND)
            status = SHORE_OK;
        task->urgency = SHORE_MAINTAIN_SOON;
    }
    return status;
}

shore_status expiry_apply(struct placer *placer, shore_task *task, bool thorough)
{
    json_t *rules = placer->settings.rules;
    double start = task->host->now();
    shore_status status = SHORE_OK;

    if (!thorough && start < placer->next_expiry)
        return SHORE_OK;
    for (size_t i = 0; status == SHORE_OK && i < json_array_size(rules); i++) {
        if (json_object_get(json_array_get(rules, i), "expire"))
            status = apply_rule(task, rules, i, thorough);
    }
    placer->next_expiry = start + LEAST_PAUSE + PAUSE_PER_SECOND * (task->host->now() - start);
    return status;
}
