/* The names that this daemon's tasks are changing. There are no more than tasks that run, so a list will do. */
#include "holds.h"

#include <sys/queue.h>

struct hold {
    LIST_ENTRY(hold) link;
    struct holds *holds;
    size_t users;
    bool settled;
    bool claiming;
    bool frozen;
    pthread_t freezer;
    char name[];
};

struct holds {
    struct cluster *cluster;
    pthread_mutex_t mutex;
    pthread_cond_t changed;
    LIST_HEAD(, hold) all;
};

struct holds *holds_new(struct cluster *cluster)
{
    struct holds *holds = malloc(sizeof *holds);

    if (holds)
        *holds = (struct holds){cluster, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};
    return holds;
}

void holds_destroy(struct holds *holds)
{
    free(holds);
}

static struct hold *find(const struct holds *holds, const char *name)
{
    struct hold *hold = LIST_FIRST(&holds->all);

    while (hold && name && strcmp(hold->name, name) != 0)
        hold = LIST_NEXT(hold, link);
    return hold;
}

shore_status hold_take(struct holds *holds, const char *name, double until, struct hold **hold)
{
    size_t size = strlen(name) + 1;
    struct hold *found;
    SHORE_LOCKED(&holds->mutex);

    while ((found = find(holds, name)) && (!found->settled || found->frozen)) {
        if (!wait_until(holds->cluster, &holds->changed, &holds->mutex, until))
            return holds->cluster->host->fail(SHORE_TIMEOUT,
                                              "timed out while the object was being created, or moved to "
                                              "another daemon");
    }
    if (!found) {
        found = calloc(1, sizeof *found + size);
        if (!found)
            return fail_memory(holds->cluster);
        found->holds = holds;
        memcpy(found->name, name, size);
        LIST_INSERT_HEAD(&holds->all, found, link);
    }
    found->users++;
    *hold = found;
    return SHORE_OK;
}

void hold_release(struct hold **hold)
{
    struct hold *held = *hold;

    if (!held)
        return;
    SHORE_LOCKED(&held->holds->mutex);

    *hold = NULL;
    pthread_cond_broadcast(&held->holds->changed);
    held->frozen &= !pthread_equal(held->freezer, pthread_self());
    if (--held->users == 0) {
        LIST_REMOVE(held, link);
        free(held);
    }
}

void hold_settle(struct hold *hold)
{
    SHORE_LOCKED(&hold->holds->mutex);

    hold->settled = true;
    pthread_cond_broadcast(&hold->holds->changed);
}

bool hold_is_settled(struct hold *hold)
{
    SHORE_LOCKED(&hold->holds->mutex);

    return hold->settled;
}

shore_status hold_freeze(struct hold *hold, double until)
{
    struct holds *holds = hold->holds;
    const shore_host *host = holds->cluster->host;
    SHORE_LOCKED(&holds->mutex);

    if (hold->frozen)
        return host->fail(SHORE_BUSY, "the object is being created, or moved to another daemon");
    hold->frozen = true;
    hold->freezer = pthread_self();
    while (hold->users > 1) {
        if (!wait_until(holds->cluster, &holds->changed, &holds->mutex, until))
            return host->fail(SHORE_TIMEOUT, "timed out waiting for changes to the object that are under way");
    }
    return SHORE_OK;
}

void hold_claim(struct hold *hold)
{
    SHORE_LOCKED(&hold->holds->mutex);

    hold->claiming = true;
}

bool hold_win(struct hold *hold)
{
    SHORE_LOCKED(&hold->holds->mutex);

    hold->settled = hold->claiming;
    pthread_cond_broadcast(&hold->holds->changed);
    return hold->settled;
}

enum verdict holds_contest(struct holds *holds, const char *name, bool prevails)
{
    SHORE_LOCKED(&holds->mutex);
    struct hold *hold = find(holds, name);

    if (!hold)
        return VERDICT_FREE;
    if (hold->settled)
        return VERDICT_OWNED;
    if (!hold->claiming || !prevails)
        return VERDICT_UNDECIDED;
    hold->claiming = false;
    return VERDICT_FREE;
}

bool holds_have(struct holds *holds, const char *name)
{
    SHORE_LOCKED(&holds->mutex);

    return find(holds, name);
}
