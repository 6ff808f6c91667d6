/* A backend with a buffer in a device's memory for each extent. */
#include "holdings.h"

#include <inttypes.h>
#include <search.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "../settings.h"

enum {
    DEFAULT_SHARE = 2 /* of the device's memory */
};

/* A device allocates no less, so smaller extents count as this much. */
#define LEAST_BUFFER 512

struct holding {
    shore_locator name; /* first */
    void *buffer;
};

/* What the process holds for one backend of one store. */
struct holdings {
    struct holdings *next;
    char key[64];
    void *device;
    char name[256];
    uint64_t memory;
    uint64_t used;
    void *tree; /* of holdings */
};

/* An instance: one handle's way to them. */
struct share {
    const shore_host *host;
    const struct driver *driver;
    const char *name;
    uint64_t number;
    uint64_t capacity; /* 0 until it is known */
    struct holdings *holdings;
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER; /* for all holdings */
static struct holdings *everything;
static _Atomic pid_t starter; /* the process that has started the driver, which does not survive a fork */

shore_status holdings_open(const shore_host *host, json_t *config, const struct driver *driver, void **instance)
{
    struct share settings = {host, driver, json_string_value(json_object_get(config, "name"))};

    shore_status status =
        shore_check_keys(host, config, (const char *[]){"plugin", "name", "device", "capacity", NULL});
    if (status == SHORE_OK)
        status = setting_count(host, config, "device", 0, "a device's number", &settings.number);
    if (status == SHORE_OK)
        status = setting_capacity(host, config, &settings.capacity);
    return status == SHORE_OK ? settings_keep(host, &settings, sizeof settings, instance) : status;
}

static shore_status find_or_start(struct share *share, const char *key)
{
    for (share->holdings = everything; share->holdings; share->holdings = share->holdings->next) {
        if (strcmp(share->holdings->key, key) == 0)
            return SHORE_OK;
    }

    struct holdings *holdings = calloc(1, sizeof *holdings);
    if (!holdings)
        return share->host->fail(SHORE_NO_MEMORY, "out of memory");
    shore_status status = share->driver->start(share->host, share->number, &holdings->device, holdings->name,
                                               sizeof holdings->name, &holdings->memory);
    if (status != SHORE_OK) {
        free(holdings);
        return status;
    }
    snprintf(holdings->key, sizeof holdings->key, "%s", key);
    holdings->next = everything;
    everything = share->holdings = holdings;
    return SHORE_OK;
}

shore_status holdings_attach(void *instance, const char *identity, bool create)
{
    struct share *share = instance;
    const shore_host *host = share->host;
    char key[sizeof share->holdings->key];
    struct stat store = {0};

    (void)create;
    if (starter && starter != getpid())
        return host->fail(SHORE_UNSUPPORTED, "a process cannot use a device that it was using before a fork; serve the "
                                             "store with a daemon, or start processes afresh");
    starter = getpid();

    /* A copy of the store has the identity too, but not the directory. */
    stat(host->store, &store);
    snprintf(key, sizeof key, "%s %ju", identity, (uintmax_t)store.st_ino);
    pthread_mutex_lock(&mutex);
    shore_status status = find_or_start(share, key);
    pthread_mutex_unlock(&mutex);

    if (status == SHORE_OK && share->capacity == 0)
        share->capacity = share->holdings->memory / DEFAULT_SHARE;
    return status;
}

static int compare_names(const void *one, const void *other)
{
    return memcmp(one, other, offsetof(shore_locator, offset));
}

static uint64_t charge(const shore_locator *name)
{
    return MAX(name->size, LEAST_BUFFER);
}

static bool reserve(const struct share *share, const shore_locator *name)
{
    pthread_mutex_lock(&mutex);
    bool fits = share->holdings->used + charge(name) <= share->capacity;
    share->holdings->used += fits ? charge(name) : 0;
    pthread_mutex_unlock(&mutex);
    return fits;
}

static void discard(const struct share *share, struct holding *holding)
{
    if (holding->buffer)
        share->driver->discard(share->holdings->device, holding->buffer);
    pthread_mutex_lock(&mutex);
    share->holdings->used -= charge(&holding->name);
    pthread_mutex_unlock(&mutex);
    free(holding);
}

shore_status holdings_write(void *instance, const shore_payload *payload, shore_locator *locator)
{
    const struct share *share = instance;
    const shore_host *host = share->host;
    struct holdings *holdings = share->holdings;

    struct holding *holding = malloc(sizeof *holding);
    if (!holding)
        return host->fail(SHORE_NO_MEMORY, "out of memory");
    *holding = (struct holding){*locator};
    if (!reserve(share, locator)) {
        free(holding);
        return host->fail(SHORE_NO_SPACE, "the backend \"%s\" is full: its \"capacity\" on %s is %" PRIu64 " MiB",
                          share->name, holdings->name, share->capacity / SHORE_MIB(1));
    }

    shore_status status = share->driver->store(host, holdings->device, payload->data, payload->size, &holding->buffer);
    pthread_mutex_lock(&mutex);
    if (status == SHORE_OK && !tsearch(holding, &holdings->tree, compare_names))
        status = host->fail(SHORE_NO_MEMORY, "out of memory");
    pthread_mutex_unlock(&mutex);
    if (status != SHORE_OK)
        discard(share, holding);
    return status;
}

static struct holding *find(struct holdings *holdings, const shore_locator *locator, bool take)
{
    pthread_mutex_lock(&mutex);
    struct holding **node = (struct holding **)tfind(locator, &holdings->tree, compare_names);
    struct holding *holding = node ? *node : NULL;
    if (holding && take)
        tdelete(locator, &holdings->tree, compare_names);
    pthread_mutex_unlock(&mutex);
    return holding;
}

/* The core removes no extent while it is being read. */
shore_status holdings_read(void *instance, const shore_locator *locator, uint64_t offset, void *buffer, size_t size)
{
    const struct share *share = instance;
    const struct holding *holding = find(share->holdings, locator, false);

    if (!holding || offset + size > holding->name.size)
        return share->host->fail(SHORE_DAMAGED,
                                 "cells in the backend \"%s\" are lost to all but the process that put "
                                 "them, and end with it; a daemon can hold them for others",
                                 share->name);
    return share->driver->fetch(share->host, share->holdings->device, holding->buffer, offset, buffer, size);
}

shore_status holdings_remove(void *instance, const shore_locator *locator)
{
    const struct share *share = instance;
    struct holding *holding = find(share->holdings, locator, true);

    if (holding)
        discard(share, holding);
    return SHORE_OK;
}

struct listing {
    shore_file_visitor *visit;
    void *context;
    shore_status status;
};

static void visit_node(const void *node, VISIT order, void *context)
{
    const struct holding *holding = *(struct holding *const *)node;
    struct listing *listing = context;

    if (listing->status == SHORE_OK && (order == postorder || order == leaf))
        listing->status = listing->visit(listing->context, holding->name.writer, holding->name.file);
}

shore_status holdings_list(void *instance, shore_file_visitor *visit, void *context)
{
    struct listing listing = {visit, context};

    pthread_mutex_lock(&mutex);
    twalk_r(((const struct share *)instance)->holdings->tree, visit_node, &listing);
    pthread_mutex_unlock(&mutex);
    return listing.status;
}

shore_status holdings_examine(void *instance, char *detail, size_t size)
{
    const struct share *share = instance;

    pthread_mutex_lock(&mutex);
    snprintf(detail, size, "%" PRIu64 " of %" PRIu64 " MiB in use on %s", howmany(share->holdings->used, SHORE_MIB(1)),
             share->capacity / SHORE_MIB(1), share->holdings->name);
    pthread_mutex_unlock(&mutex);
    return SHORE_OK;
}
