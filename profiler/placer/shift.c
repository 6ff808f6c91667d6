/* One stretch of carrying extents between tiers. */
#include "shift.h"

#include <math.h>
#include <sys/param.h>

#include "../profile/profile.h"

/* What one sync and one commit are paid for. */
#define LARGEST_LOAD SHORE_MIB(32)

/* In seconds. So much of the rate can be saved up; and a pace that is further ahead shows that the clock was set back.
 */
#define LONGEST_BURST 1.0
#define LONGEST_DEBT 3600.0

/* The residents that go in one commit. */
struct load {
    struct shift *shift;
    const shore_resident *residents;
    size_t count;
    const char *backend;
    bool as_copies;
    bool refused;
    struct delivery delivery;
};

shore_status shift_occupancy(struct shift *shift, const char *backend, shore_occupancy *occupancy)
{
    const shore_core *core = shift->task->core;
    double now = unix_time();

    shore_status status = core->catalog->occupancy(core->catalog_instance, backend, occupancy);
    if (status == SHORE_OK)
        shift->pace = occupancy->pace > now + LONGEST_DEBT ? now : fmax(occupancy->pace, now - LONGEST_BURST);
    return status;
}

uint64_t shift_allowance(struct shift *shift)
{
    double seconds = unix_time() - shift->pace;

    if (!shift->paced)
        return UNLIMITED;
    shift->unfinished |= seconds <= 0 || shift->task->host->now() >= shift->end;
    return shift->unfinished ? 0 : (uint64_t)ceil(seconds * shift->settings->drain_rate);
}

shore_status shift_search(struct shift *shift, shore_arena *arena, shore_search search, shore_resident **residents,
                          size_t *count)
{
    const shore_task *task = shift->task;
    double start = task->host->now();

    search.rules = shift->settings->rules;
    shore_status status =
        task->core->catalog->list_residents(task->core->catalog_instance, arena, &search, residents, count);

    /* In a large store a search takes long, and must not use up the time for what it has found. */
    double seconds = task->host->now() - start;
    shift->searching += seconds;
    shift->end += seconds;
    return status;
}

static void note_damage(struct shift *shift, const shore_extent *extent)
{
    shift->damaged++;
    for (size_t i = 0; i < shift->own_lease_count; i++)
        shift->own_damaged |= shift->own_leases[i] == extent->locator.writer;
}

static shore_status carry_all(struct load *load, shore_writing *writing)
{
    const shore_task *task = load->shift->task;

    for (const shore_resident *resident = load->residents; resident < load->residents + load->count; resident++) {
        shore_status status = task->core->carry(task->core, writing, &resident->extent, resident->datatype);
        if (status != SHORE_OK && (status != SHORE_DAMAGED || writing->refused))
            return status;
        if (status != SHORE_OK)
            note_damage(load->shift, &resident->extent);

        load->delivery.carried += status == SHORE_OK;
        load->delivery.damaged += status != SHORE_OK;
        load->delivery.bytes += resident->extent.size;
        if (load->shift->paced && task->host->now() >= load->shift->end)
            break;
    }
    return task->core->sync_carried(task->core, writing);
}

static shore_status deliver_load(struct load *load)
{
    struct shift *shift = load->shift;
    const shore_core *core = shift->task->core;
    SHORE_SCRATCH(scratch, shift->task);
    shore_writing writing = {&scratch.arena, load->backend};

    shore_status status = carry_all(load, &writing);
    if (status == SHORE_OK && writing.written.count > 0) {
        shift->pace += shift->paced ? (double)load->delivery.bytes / shift->settings->drain_rate : 0;
        status = core->catalog->rehouse(core->catalog_instance, &writing.written, load->as_copies, shift->pace);
    }
    load->refused = writing.refused;
    core->end_writing(core, &writing, status);
    return status;
}

/* Cuts the load to what the target has room for, and sets its count to 0 if that is nothing. */
static shore_status fit_load(struct load *load, const struct tier *target)
{
    shore_occupancy occupancy = {0};
    uint64_t most = MIN(shift_allowance(load->shift), LARGEST_LOAD);
    uint64_t size = 0;
    size_t count = 0;

    shore_status status = shift_occupancy(load->shift, target->backend, &occupancy);
    while (count < load->count && size < most &&
           occupancy.bytes + size + load->residents[count].extent.size <= target->capacity)
        size += load->residents[count++].extent.size;
    load->count = load->as_copies || !backend_is_volatile(load->shift->task->core, target->backend) ? count : 0;
    return status;
}

/* Adds to the delivery. A refusal counts as a failure only if no later target takes the load, and it is not for want
 * of space. */
static shore_status deliver_next(const struct load *rest, const struct tier *targets, size_t target_count,
                                 struct delivery *delivery)
{
    shore_status refusal = SHORE_OK;

    for (const struct tier *target = targets; target < targets + target_count; target++) {
        struct load load = *rest;
        load.backend = target->backend;

        shore_status status = fit_load(&load, target);
        if (status == SHORE_OK && load.count > 0)
            status = deliver_load(&load);
        if (status != SHORE_OK && !load.refused)
            return status;
        if (status == SHORE_OK && load.count > 0) {
            *delivery =
                (struct delivery){delivery->carried + load.delivery.carried, delivery->damaged + load.delivery.damaged,
                                  delivery->bytes + load.delivery.bytes};
            return SHORE_OK;
        }
        refusal = status == SHORE_OK || status == SHORE_NO_SPACE ? refusal : status;
    }
    rest->shift->blocked = true;
    return refusal;
}

shore_status shift_deliver(struct shift *shift, const shore_resident *residents, size_t count,
                           const struct tier *targets, size_t target_count, bool as_copies, struct delivery *delivery)
{
    shore_status status = SHORE_OK;

    *delivery = (struct delivery){0};
    shift->blocked = false;
    for (size_t done = 0; status == SHORE_OK && done < count && !shift->blocked && shift_allowance(shift) > 0;) {
        struct load rest = {shift, residents + done, count - done, .as_copies = as_copies};

        status = deliver_next(&rest, targets, target_count, delivery);
        done = delivery->carried + delivery->damaged;
    }
    return status;
}
