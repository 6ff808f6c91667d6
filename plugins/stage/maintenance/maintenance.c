/* The maintenance stage: compacts columns and frees space, beside live traffic. */
#include <math.h>
#include <sys/param.h>
#include <unistd.h>

#include "../../common/round/round.h"

/* In seconds. A round that nobody asked for is short, since close waits for it. By the second age the kernel has
 * written extents out by itself, so syncing them costs little, and spares verifying them after a reboot. */
#define ROUND_TIME 1.0
#define SETTLED_AGE 45.0

/* How long a writer that outruns another's round is held back, in seconds. That round's process may be stopped. */
#define BACK_OFF 0.25

enum {
    POLL_MICROSECONDS = 1000
};

typedef shore_status round_step(struct round *round);

static shore_status back_up(const shore_core *core, shore_backup_time time)
{
    return core->catalog->back_up ? core->catalog->back_up(core->catalog_instance, time) : SHORE_OK;
}

/* Garbage waits for the catalogue's next backup. */
static shore_status back_up_and_collect(struct round *round)
{
    round_defer(round, back_up(round->core, round->thorough ? SHORE_BACKUP_SOON : SHORE_BACKUP_DUE));
    return collect(round);
}

/* Space comes first, since compaction may need it; and a failure of compaction must not keep space from being freed. */
static shore_status tidy(struct round *round)
{
    shore_status status = round->catalog->expire(round->instance);
    if (status == SHORE_OK)
        status = back_up_and_collect(round);
    if (status != SHORE_OK)
        return status;

    round_defer(round, compact(round));
    if (round->thorough)
        round->core->retire_lease(round->core);
    status = round->dropped_extents > 0 ? back_up_and_collect(round) : SHORE_OK;
    return status == SHORE_OK ? sweep(round) : status;
}

static shore_status take_lock(struct round *round, bool wait)
{
    const shore_host *host = round->task->host;
    double now = host->now();
    double end = shore_flag(round->task, "urgent") ? MIN(now + BACK_OFF, shore_seconds(host->deadline())) : now;
    shore_status status;

    while ((status = round_lock(round, wait)) == SHORE_BUSY && host->now() < end)
        usleep(POLL_MICROSECONDS);
    return status;
}

static shore_status tidy_servers(struct round *round)
{
    round->on_servers = true;
    shore_status status = collect(round);

    return status == SHORE_OK ? sweep(round) : status;
}

/* `afterwards` needs no lock, and may be NULL. */
static shore_status run_round(struct round *round, bool wait, round_step *work, round_step *afterwards)
{
    const shore_host *host = round->task->host;

    shore_status status = take_lock(round, wait);
    if (status == SHORE_BUSY) {
        round->task->urgency = SHORE_MAINTAIN_SOON;
        return SHORE_OK;
    }
    if (status != SHORE_OK)
        return status;

    status = work(round);
    round_unlock(round);
    if (status == SHORE_OK && afterwards)
        status = afterwards(round);
    if (round->rewritten_bytes || round->dropped_extents || round->freed_bytes)
        host->log(host, SHORE_LOG_INFO, "maintenance rewrote %llu bytes, dropped %llu extents and freed %llu bytes",
                  (unsigned long long)round->rewritten_bytes, (unsigned long long)round->dropped_extents,
                  (unsigned long long)round->freed_bytes);
    if (status == SHORE_OK && round->failure != SHORE_OK)
        return host->fail(round->failure, "%s", round->cause ? round->cause : "out of memory");
    return status;
}

static shore_status maintain(void *instance, shore_task *task)
{
    struct round round = round_new(task, false, ROUND_TIME);

    (void)instance;
    shore_status status = run_round(&round, false, tidy, tidy_servers);
    return status == SHORE_OK ? task->core->settle(task->core, SETTLED_AGE) : status;
}

static shore_status collect_all(void *instance, shore_task *task)
{
    struct round round = round_new(task, true, INFINITY);

    (void)instance;
    shore_status status = run_round(&round, true, tidy, tidy_servers);
    if (status == SHORE_OK)
        status = task->core->settle(task->core, SETTLED_AGE);
    if (status == SHORE_OK)
        status = shore_tally(task, "freed_bytes", round.freed_bytes);
    if (status == SHORE_OK)
        status = shore_tally(task, "rewritten_bytes", round.rewritten_bytes);
    return status == SHORE_OK ? shore_tally(task, "dropped_extents", round.dropped_extents) : status;
}

/* A job that ends sooner than SETTLED_AGE leaves its extents to whoever opens the store next. After a reboot they have
 * just been verified, whatever their age; and a power loss can take the record of a lease with it and leave its files.
 * None of this is a reason not to open the store. */
static shore_status catch_up(void *instance, shore_task *task)
{
    struct round round = round_new(task, true, INFINITY);
    bool rebooted = shore_flag(task, "rebooted");

    (void)instance;
    if (task->core->settle(task->core, rebooted ? 0 : SETTLED_AGE) != SHORE_OK)
        task->host->log(task->host, SHORE_LOG_WARNING, "syncing earlier puts: %s", task->host->error());
    if (rebooted && run_round(&round, false, sweep, NULL) != SHORE_OK)
        task->host->log(task->host, SHORE_LOG_WARNING, "sweeping after a reboot: %s", task->host->error());
    if (back_up(task->core, rebooted ? SHORE_BACKUP_SOON : SHORE_BACKUP_OVERDUE) != SHORE_OK)
        task->host->log(task->host, SHORE_LOG_WARNING, "%s", task->host->error());
    return SHORE_OK;
}

/* What it has must outlive a power loss as it does. */
static shore_status back_up_now(void *instance, shore_task *task)
{
    (void)instance;
    if (!task->core->catalog->back_up)
        return task->host->fail(SHORE_UNSUPPORTED, "this catalogue is on a server, whose own tools back it up");

    shore_status status = task->core->settle(task->core, 0);
    return status == SHORE_OK ? back_up(task->core, SHORE_BACKUP_NOW) : status;
}

static const shore_role roles[] = {
    {"maintain", NULL, "result", maintain},
    {"gc", NULL, "result", collect_all},
    {"backup", NULL, "result", back_up_now},
    {"recover", "result", NULL, catch_up},
    {NULL},
};

SHORE_EXPORT const shore_stage shore_plugin_descriptor = {
    .plugin = {SHORE_PLUGIN(stage, "maintenance")},
    .roles = roles,
};
