/* Keeps each tier as it should be: idle cells go down, pinned ones home, and hot ones get a copy on the fastest. */
#include <sys/param.h>

#include "placer.h"
#include "shift.h"

/* Parts of a tier's capacity. The rest is for a burst of puts. A volatile tier keeps nothing but copies. */
#define KEPT_SHARE 0.5
#define COPIED_SHARE 0.3
#define VOLATILE_COPIED_SHARE 0.6

/* An extent is hot at its third reading, and takes the place of a copy that has less than half of its heat. */
#define LEAST_HEAT 2.5
#define HEAT_ADVANTAGE 2

/* In seconds. A round that nobody asked for is short, since close waits for it. */
#define ROUND_TIME 1.0
#define PAUSE_AFTER_FAILURE 5.0
#define HOMING_PERIOD 15.0
#define PAUSE_PER_SECOND_SEARCHED 9

/* Carries what a search finds to the targets, up to so many bytes. */
static shore_status carry_found(struct shift *shift, shore_search search, uint64_t bytes, const struct tier *targets,
                                size_t target_count)
{
    shore_status status = SHORE_OK;

    shift->blocked = false;
    for (size_t count = 1; status == SHORE_OK && count > 0 && bytes > 0 && !shift->blocked;) {
        SHORE_SCRATCH(scratch, shift->task);
        struct delivery delivery = {0};
        shore_resident *residents;

        uint64_t allowance = shift_allowance(shift);
        if (allowance == 0)
            break;
        search.size = MIN(bytes, allowance);
        status = shift_search(shift, &scratch.arena, search, &residents, &count);
        if (status == SHORE_OK)
            status = shift_deliver(shift, residents, count, targets, target_count, false, &delivery);

        search.skipped += delivery.damaged;
        bytes -= MIN(bytes, delivery.bytes);
        if (delivery.carried > 0)
            shift->task->urgency = SHORE_MAINTAIN_SOON;
    }
    return status;
}

static shore_status drain_tier(struct shift *shift, size_t index)
{
    const struct settings *settings = shift->settings;
    const struct tier *tier = &settings->tiers[index];
    shore_occupancy occupancy;

    shore_status status = shift_occupancy(shift, tier->backend, &occupancy);
    if (status != SHORE_OK || occupancy.bytes == 0)
        return status;

    uint64_t own = occupancy.bytes - occupancy.copied_bytes;
    uint64_t kept =
        backend_is_volatile(shift->task->core, tier->backend) ? 0 : (uint64_t)(KEPT_SHARE * (double)tier->capacity);
    return carry_found(shift, (shore_search){SHORE_SELECT_IDLE, tier->backend}, own - MIN(own, kept), tier + 1,
                       settings->tier_count - index - 1);
}

static shore_status bring_home(struct shift *shift, const char *pin)
{
    const struct settings *settings = shift->settings;
    size_t index = settings_tier_of(settings, pin);
    struct tier home = index < settings->tier_count ? settings->tiers[index] : (struct tier){pin, UNLIMITED};

    shore_status status = shift_occupancy(shift, pin, &(shore_occupancy){0});
    return status == SHORE_OK ? carry_found(shift, (shore_search){SHORE_SELECT_ASTRAY, pin}, UNLIMITED, &home, 1)
                              : status;
}

static bool is_pinned_earlier(json_t *rules, size_t index)
{
    json_t *pin = json_object_get(json_array_get(rules, index), "pin");

    while (index-- > 0) {
        if (json_equal(json_object_get(json_array_get(rules, index), "pin"), pin))
            return true;
    }
    return false;
}

static shore_status bring_all_home(struct shift *shift)
{
    json_t *rules = shift->settings->rules;
    shore_status status = SHORE_OK;

    for (size_t i = 0; status == SHORE_OK && i < json_array_size(rules); i++) {
        const char *pin = rule_text(json_array_get(rules, i), "pin");
        if (pin && !is_pinned_earlier(rules, i))
            status = bring_home(shift, pin);
    }
    return status;
}

struct residents {
    shore_resident *all;
    size_t count;
};

/* Shortens both lists: to the hot extents that get a copy, and the copies that make way for them. */
static void match_copies(struct residents *hot, struct residents *cold, double room)
{
    size_t taken = 0;
    size_t evicted = 0;

    for (const shore_resident *wanted = hot->all; wanted < hot->all + hot->count; wanted++) {
        double left = room - (double)wanted->extent.size;
        size_t needed = evicted;

        while (left < 0 && needed < cold->count && HEAT_ADVANTAGE * cold->all[needed].heat < wanted->heat)
            left += (double)cold->all[needed++].extent.size;
        if (left >= 0) {
            hot->all[taken++] = *wanted;
            evicted = needed;
            room = left;
        }
    }
    hot->count = taken;
    cold->count = evicted;
}

static shore_status copy_hot(struct shift *shift)
{
    SHORE_SCRATCH(scratch, shift->task);
    const shore_core *core = shift->task->core;
    const struct tier *tier = &shift->settings->tiers[0];
    double share = backend_is_volatile(core, tier->backend) ? VOLATILE_COPIED_SHARE : COPIED_SHARE;
    struct residents hot = {0};
    struct residents cold = {0};
    struct delivery delivery;
    shore_occupancy occupancy;

    shore_status status = shift_occupancy(shift, tier->backend, &occupancy);
    shore_search search = {SHORE_SELECT_HOT, tier->backend, .least_heat = LEAST_HEAT, .size = shift_allowance(shift)};
    if (status == SHORE_OK && search.size > 0)
        status = shift_search(shift, &scratch.arena, search, &hot.all, &hot.count);
    search.selection = SHORE_SELECT_COPIED;
    search.size = UNLIMITED;
    if (status == SHORE_OK && hot.count > 0)
        status = shift_search(shift, &scratch.arena, search, &cold.all, &cold.count);
    if (status != SHORE_OK)
        return status;

    match_copies(&hot, &cold, share * (double)tier->capacity - (double)occupancy.copied_bytes);
    if (cold.count > 0)
        status = core->catalog->drop_copies(core->catalog_instance, cold.all, cold.count);
    if (status == SHORE_OK)
        status = shift_deliver(shift, hot.all, hot.count, tier, 1, true, &delivery);
    if (status == SHORE_OK && delivery.carried > 0)
        shift->task->urgency = SHORE_MAINTAIN_SOON;
    return status;
}

static shore_status work(struct placer *placer, struct shift *shift)
{
    const struct settings *settings = shift->settings;
    double now = shift->task->host->now();
    shore_status status = SHORE_OK;

    for (size_t i = 0; status == SHORE_OK && i + 1 < settings->tier_count; i++)
        status = drain_tier(shift, i);
    if (status == SHORE_OK && (!shift->paced || now >= placer->next_homing)) {
        status = bring_all_home(shift);
        placer->next_homing = shift->unfinished ? now : now + HOMING_PERIOD;
    }
    return status == SHORE_OK && settings->tier_count > 1 ? copy_hot(shift) : status;
}

shore_status drain_tiers(struct placer *placer, shore_task *task, bool thorough)
{
    const shore_core *core = task->core;
    const shore_host *host = task->host;
    struct shift shift = {task, &placer->settings, .paced = !thorough};

    if (placer->settings.tier_count == 0 && json_array_size(placer->settings.rules) == 0)
        return SHORE_OK;
    shore_status status = heat_save(placer, task);
    if (status == SHORE_OK)
        status = thorough || host->now() >= placer->next_drain
                     ? core->catalog->lock_maintenance(core->catalog_instance, thorough)
                     : SHORE_BUSY;
    if (status == SHORE_BUSY)
        task->urgency = SHORE_MAINTAIN_SOON;
    if (status != SHORE_OK)
        return status == SHORE_BUSY ? SHORE_OK : status;

    shift.end = host->now() + ROUND_TIME;
    status = work(placer, &shift);
    core->catalog->unlock_maintenance(core->catalog_instance);

    placer->next_drain =
        host->now() + (status == SHORE_OK ? PAUSE_PER_SECOND_SEARCHED * shift.searching : PAUSE_AFTER_FAILURE);
    if (shift.unfinished || status != SHORE_OK)
        task->urgency = SHORE_MAINTAIN_SOON;
    if (status == SHORE_OK && thorough && shift.damaged > 0)
        return host->fail(SHORE_DAMAGED, "lost or damaged cells take up room in a tier; `shore check` lists them");
    return status;
}

static shore_status empty_tier(struct shift *shift, size_t index, bool strict)
{
    const shore_core *core = shift->task->core;
    const char *backend = shift->settings->tiers[index].backend;
    shore_occupancy occupancy;

    shore_status status = shift_occupancy(shift, backend, &occupancy);
    if (status != SHORE_OK || occupancy.bytes == occupancy.copied_bytes)
        return status;
    status = core->catalog->lock_maintenance(core->catalog_instance, true);
    if (status != SHORE_OK)
        return status;

    status = drain_tier(shift, index);
    core->catalog->unlock_maintenance(core->catalog_instance);
    if (status == SHORE_OK && strict && shift->own_damaged)
        return shift->task->host->fail(SHORE_DAMAGED,
                                       "\"%s\" has lost cells before they were drained; `shore check` lists "
                                       "them. Put them again and run `shore gc`, or delete them",
                                       backend);
    if (status == SHORE_OK && strict && shift->blocked)
        return shift->task->host->fail(SHORE_NO_SPACE, "no lasting tier has room for the cells in \"%s\"", backend);
    return status;
}

void drain_expect(struct placer *placer, uint64_t lease)
{
    bool known = false;

    pthread_mutex_lock(&placer->mutex);
    for (size_t i = 0; i < RECENT_LEASES; i++)
        known |= placer->leases[i] == lease;
    if (!known)
        placer->leases[placer->lease_count++ % RECENT_LEASES] = lease;
    pthread_mutex_unlock(&placer->mutex);
}

shore_status drain_volatile(struct placer *placer, shore_task *task, bool strict)
{
    const struct settings *settings = &placer->settings;
    uint64_t leases[RECENT_LEASES];
    struct shift shift = {task, settings, .own_leases = leases, .own_lease_count = RECENT_LEASES};
    shore_status status = SHORE_OK;

    pthread_mutex_lock(&placer->mutex);
    memcpy(leases, placer->leases, sizeof leases);
    pthread_mutex_unlock(&placer->mutex);

    for (size_t i = 0; status == SHORE_OK && i < settings->tier_count; i++) {
        if (backend_is_volatile(task->core, settings->tiers[i].backend))
            status = empty_tier(&shift, i, strict);
    }
    task->changed |= task->urgency != SHORE_MAINTAIN_LATER;
    return status;
}
