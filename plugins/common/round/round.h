/* One round of compaction and collection, as the maintenance and relocator stages run them. */
#ifndef SHORE_ROUND_ROUND_H
#define SHORE_ROUND_ROUND_H

#include <shore/builtin/services.h>

struct round {
    shore_task *task;
    const shore_core *core;
    const shore_catalog *catalog;
    void *instance; /* the catalogue's */
    bool thorough;  /* look at every column and file, not only at those known to need it */
    double seconds; /* that it may take from when it has the lock, */
    double end;     /* and so when to stop, and leave the rest to a later round */
    /* It frees space on servers, and only there. That needs no maintenance lock, and must not hold it while it waits.
     */
    bool on_servers;
    const char *destination; /* if not NULL, compaction takes all cells to this backend, or fails */
    shore_status failure;    /* the first that the round went on after */
    const char *cause;
    uint64_t rewritten_bytes;
    uint64_t dropped_extents;
    uint64_t freed_bytes;
};

static inline struct round round_new(shore_task *task, bool thorough, double seconds)
{
    return (struct round){task, task->core, task->core->catalog, task->core->catalog_instance, thorough, seconds};
}

/* Takes the maintenance lock, as in <shore/builtin/catalog.h>, and starts the round's time. */
static inline shore_status round_lock(struct round *round, bool wait)
{
    shore_status status = round->catalog->lock_maintenance(round->instance, wait);

    round->end = round->task->host->now() + round->seconds;
    return status;
}

static inline void round_unlock(const struct round *round)
{
    round->catalog->unlock_maintenance(round->instance);
}

/* If so, the task asks for another soon. */
static inline bool round_is_over(struct round *round)
{
    if (round->task->host->now() < round->end)
        return false;
    round->task->urgency = SHORE_MAINTAIN_SOON;
    return true;
}

/* One backend or column that fails must not keep the others from being looked after. */
static inline void round_defer(struct round *round, shore_status status)
{
    const shore_host *host = round->task->host;

    if (status == SHORE_OK || round->failure != SHORE_OK)
        return;
    round->failure = status;
    round->cause = host->duplicate(round->task->arena, host->error(), strlen(host->error()) + 1);
}

/* A round waits for a server that is away only once. */
static inline bool round_may_use(const struct round *round, const char *backend)
{
    return round->core->is_worth_trying(round->core, backend, round->thorough && round->failure == SHORE_OK);
}

/* Drops placements that no longer show, and rewrites those that are tiny or mostly hidden. */
shore_status compact(struct round *round);

/* Does that to one column, from the visit's row on, until the round is over. */
shore_status compact_column(struct round *round, shore_visit *visit);

/* Frees the bytes of extents that nothing needs any more. */
shore_status collect(struct round *round);

/* Frees what ended leases left behind, which no extent ever accounted for. */
shore_status sweep(struct round *round);

#endif
