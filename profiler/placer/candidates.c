/* The backends that cells may go to, in order: by a name, a pin, the tiers or the measurements. */
#include "placer.h"

static shore_status assess_tier(const shore_task *task, const struct wish *wish, const struct tier *tier,
                                struct contender *contender)
{
    const shore_core *core = task->core;

    *contender = choice_assess(task, wish, tier->backend);
    if (contender->standing == STANDING_SUSPECT)
        contender->standing = STANDING_FIT;
    if ((wish->durable || wish->hides) && backend_is_volatile(core, tier->backend))
        contender->standing = STANDING_VOLATILE;
    if (tier->capacity == UNLIMITED || contender->standing == STANDING_VOLATILE)
        return SHORE_OK;

    shore_occupancy occupancy = {0};
    shore_status status = core->catalog->occupancy(core->catalog_instance, tier->backend, &occupancy);
    if (occupancy.bytes + wish->size > tier->capacity)
        contender->standing = STANDING_FULL;
    return status;
}

/* Those that are fit keep their order, and come before the others. */
static shore_status rank_tiers(const struct settings *settings, const shore_task *task, const struct wish *wish,
                               size_t first, struct ranking *ranking)
{
    ranking->reason = "tier";
    if (task->profile)
        task->profile->recall(task->profile);

    for (size_t i = first; i < settings->tier_count; i++) {
        struct contender contender;
        size_t place = ranking->count++;

        shore_status status = assess_tier(task, wish, &settings->tiers[i], &contender);
        if (status != SHORE_OK)
            return status;
        for (; place > 0 && ranking->all[place - 1].standing > contender.standing; place--)
            ranking->all[place] = ranking->all[place - 1];
        ranking->all[place] = contender;
        if (place == 0 && i > first)
            ranking->reason = "spilled";
    }
    return SHORE_OK;
}

/* Puts a pinned backend that is no tier before the others, unless it cannot take the cells. */
static void prefer(const shore_task *task, const struct wish *wish, const char *pin, struct ranking *ranking)
{
    struct contender pinned = choice_assess(task, wish, pin);
    size_t former = 0;

    if (pinned.standing == STANDING_FAILED || (wish->durable && backend_is_volatile(task->core, pin)))
        return;
    while (former < ranking->count && strcmp(ranking->all[former].backend, pin) != 0)
        former++;
    ranking->count += former == ranking->count;
    memmove(ranking->all + 1, ranking->all, former * sizeof pinned);
    ranking->all[0] = pinned;
}

shore_status candidates_rank(struct placer *placer, shore_task *task, const struct wish *wish, struct ranking *ranking)
{
    const struct settings *settings = &placer->settings;
    const char *pin = rule_text(settings_rule(settings, wish->doid), "pin");
    size_t pinned_tier = pin ? settings_tier_of(settings, pin) : settings->tier_count;
    bool pin_is_tier = pinned_tier < settings->tier_count;
    struct wish plain = *wish;
    shore_status status = SHORE_OK;

    ranking->count = 0;
    if (wish->named || (!wish->automatic && !pin))
        return SHORE_OK;

    plain.measured &= !pin;
    plain.hides &= !pin_is_tier;
    if (settings->tier_count > 0)
        status = rank_tiers(settings, task, &plain, pin_is_tier ? pinned_tier : 0, ranking);
    else
        choice_rank(placer, task, &plain, ranking);
    if (status != SHORE_OK || !pin)
        return status;

    if (!pin_is_tier)
        prefer(task, wish, pin, ranking);
    ranking->reason = strcmp(ranking->all[0].backend, pin) == 0 ? "pinned" : "spilled";
    return SHORE_OK;
}

static shore_status refuse(const shore_task *task, const struct ranking *ranking, const struct wish *wish)
{
    if (ranking->all[0].standing == STANDING_FULL)
        return task->host->fail(SHORE_NO_SPACE, "no tier has room for %llu bytes more; raise a \"capacity\", or delete",
                                (unsigned long long)wish->size);
    return task->host->fail(SHORE_UNSUPPORTED,
                            "all backends that \"auto\" may choose are volatile, so nothing in them is \"durable\"");
}

shore_status candidates_offer(struct placer *placer, shore_task *task, const struct wish *wish)
{
    const struct settings *settings = &placer->settings;
    const char *pin = rule_text(settings_rule(settings, wish->doid), "pin");
    struct ranking ranking;

    shore_status status = candidates_rank(placer, task, wish, &ranking);
    if (status != SHORE_OK || ranking.count == 0)
        return status;

    shore_candidates *offer = task->host->allocate(task->arena, sizeof *offer);
    shore_candidate *all = task->host->allocate(task->arena, ranking.count * sizeof *all);
    if (!offer || !all)
        return SHORE_NO_MEMORY;

    size_t count = 0;
    for (; count < ranking.count && ranking.all[count].standing < STANDING_FULL; count++) {
        const char *backend = ranking.all[count].backend;
        all[count] = (shore_candidate){
            .backend = backend,
            .reason = count == 0 ? ranking.reason : "spilled",
            .drained = settings->tier_count > 0 && !(pin && strcmp(pin, backend) == 0),
        };
    }
    if (count == 0)
        return refuse(task, &ranking, wish);

    *offer = (shore_candidates){all, count};
    task->candidates = offer;
    return SHORE_OK;
}
