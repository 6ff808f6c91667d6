/* Which host owns a catalogue in MongoDB. */
#include "owner.h"

#include <errno.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    FORMAT = 1,
    BEATS_PER_LEASE = 4,
    POLL_MICROSECONDS = 100000,
};

/* Unlike the monotonic clock, this one goes on while the host is suspended. */
static double now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_BOOTTIME, &time);
    return shore_seconds(time);
}

static shore_status keep_copy(void *copy, const bson_t *document)
{
    *(bson_t **)copy = bson_copy(document);
    return SHORE_OK;
}

/* Replaces *state, with NULL if there is none. */
static shore_status read_state(const struct owner *owner, bson_t **state)
{
    AUTO_BSON filter = BCON_NEW("_id", STATE_DOCUMENT);

    bson_destroy(*state);
    *state = NULL;
    shore_status status = database_find(owner->database, STATE_COLLECTION, filter, NULL, keep_copy, (void *)state);
    if (status == SHORE_OK && *state && document_integer(*state, "format") > FORMAT)
        return owner->database->host->fail(
            SHORE_TOO_NEW, "the catalogue in %s has format %lld, but this SHORE reads up to format %d; upgrade SHORE",
            owner->database->where, (long long)document_integer(*state, "format"), FORMAT);
    return status;
}

static shore_status find_state(const struct owner *owner, bson_t **state)
{
    const shore_host *host = owner->database->host;
    int64_t id;

    shore_status status = read_state(owner, state);
    if (status == SHORE_OK && !*state && host->store_is_new) {
        arc4random_buf(&id, sizeof id);
        AUTO_BSON fresh = BCON_NEW("_id", STATE_DOCUMENT, "format", BCON_INT32(FORMAT), "id", BCON_INT64(id), "epoch",
                                   BCON_INT64(0), "beat", BCON_INT64(0));
        status = database_insert(owner->database, STATE_COLLECTION, (const bson_t *[]){fresh}, 1);
        if (status == SHORE_OK)
            status = read_state(owner, state);
    }
    if (status != SHORE_OK || *state)
        return status;
    return host->fail(SHORE_DAMAGED,
                      "%s is not a new store, but there is no catalogue in %s; is that the right server "
                      "and database?",
                      host->store, owner->database->where);
}

static shore_status refuse(const struct owner *owner, const bson_t *state)
{
    const char *holder = document_text(state, "owner");

    return owner->database->host->fail(SHORE_BUSY,
                                       "the catalogue in %s is in use by %s; open that daemon's URL, or stop it first",
                                       owner->database->where, holder ? holder : "another host");
}

/* No instance of this host is left when it takes over, so it need not wait for itself. */
static shore_status await_silence(const struct owner *owner, bson_t **state)
{
    int64_t epoch = document_integer(*state, "epoch");
    int64_t beat = document_integer(*state, "beat");
    double until = now() + (double)document_integer(*state, "lease");
    shore_status status = SHORE_OK;

    if (document_integer(*state, "id") == owner->tenure->id && epoch == owner->tenure->epoch)
        return SHORE_OK;
    while (status == SHORE_OK && document_text(*state, "owner") && now() < until) {
        usleep(POLL_MICROSECONDS);
        status = find_state(owner, state);
        if (status == SHORE_OK && document_text(*state, "owner") &&
            (document_integer(*state, "epoch") != epoch || document_integer(*state, "beat") != beat))
            return refuse(owner, *state);
    }
    return status;
}

/* The claim is told from another host's by a random first beat, since it may be sent twice. */
static shore_status claim(struct owner *owner, bson_t **state)
{
    int64_t epoch = document_integer(*state, "epoch");
    int64_t beat = arc4random() * (INT64_C(1) << 30);
    char name[HOST_NAME_MAX + 1] = "";
    char holder[sizeof name + PATH_MAX];
    double sent = now();
    bool matched;

    gethostname(name, sizeof name - 1);
    const char *store = owner->database->host->store;
    snprintf(holder, sizeof holder, "%s:%s", name, bson_utf8_validate(store, strlen(store), false) ? store : "");
    AUTO_BSON filter = BCON_NEW("_id", STATE_DOCUMENT, "epoch", BCON_INT64(epoch), "beat",
                                BCON_INT64(document_integer(*state, "beat")));
    AUTO_BSON update = BCON_NEW("$set", "{", "epoch", BCON_INT64(epoch + 1), "beat", BCON_INT64(beat), "owner", holder,
                                "lease", BCON_INT64(owner->lease), "}");
    shore_status status = database_update(owner->database, STATE_COLLECTION, filter, update, &matched);
    if (status == SHORE_OK)
        status = find_state(owner, state);
    if (status != SHORE_OK)
        return status;
    if (document_integer(*state, "epoch") != epoch + 1 || document_integer(*state, "beat") != beat)
        return refuse(owner, *state);

    *owner->tenure =
        (struct tenure){document_integer(*state, "id"), epoch + 1, owner->lease, sent + (double)owner->lease};
    return SHORE_OK;
}

shore_status owner_take_over(struct owner *owner, bson_t **state)
{
    shore_status status = find_state(owner, state);

    if (status == SHORE_OK)
        status = await_silence(owner, state);
    return status == SHORE_OK ? claim(owner, state) : status;
}

static shore_status fail_deposed(const struct owner *owner)
{
    if (owner->tenure->uprooted)
        return owner->database->host->fail(SHORE_BUSY,
                                           "the working copy of the catalogue in %s was removed, as systemd does "
                                           "to /dev/shm at a logout; nothing is lost, but open the store again",
                                           owner->database->where);
    return owner->database->host->fail(
        SHORE_BUSY, "another host has taken over the catalogue in %s; open its daemon's URL", owner->database->where);
}

shore_status owner_update(struct owner *owner, const bson_t *condition, const bson_t *update)
{
    struct tenure *tenure = owner->tenure;
    AUTO_BSON filter =
        BCON_NEW("_id", STATE_DOCUMENT, "id", BCON_INT64(tenure->id), "epoch", BCON_INT64(tenure->epoch));
    bool matched = false;

    if (condition)
        bson_concat(filter, condition);
    shore_status status =
        tenure->deposed ? SHORE_OK : database_update(owner->database, STATE_COLLECTION, filter, update, &matched);
    if (status != SHORE_OK || matched)
        return status;
    tenure->deposed = true;
    return fail_deposed(owner);
}

static shore_status send_beat(struct owner *owner)
{
    AUTO_BSON update = BCON_NEW("$inc", "{", "beat", BCON_INT64(1), "}");
    double sent = now();

    shore_status status = owner_update(owner, NULL, update);
    if (status == SHORE_OK)
        owner->tenure->trusted_until = sent + (double)owner->tenure->lease;
    return status;
}

shore_status owner_confirm(struct owner *owner, bool ask)
{
    if (owner->tenure->deposed)
        return fail_deposed(owner);
    return ask || now() >= owner->tenure->trusted_until ? send_beat(owner) : SHORE_OK;
}

/* False if it is time to stop. */
static bool await_turn(struct owner *owner, double pause)
{
    struct timespec turn = shore_timespec(owner->database->host->now() + pause);

    pthread_mutex_lock(&owner->mutex);
    while (owner->beating &&
           pthread_cond_clockwait(&owner->stopped, &owner->mutex, CLOCK_MONOTONIC, &turn) != ETIMEDOUT)
        continue;
    bool beating = owner->beating;
    pthread_mutex_unlock(&owner->mutex);
    return beating;
}

/* A host that can no longer commit must not keep others out. */
static void resign_if_uprooted(struct owner *owner)
{
    struct stat shared;

    if (fstat(owner->shared_file, &shared) != 0 || shared.st_nlink > 0)
        return;
    owner->tenure->uprooted = true;
    owner_resign(owner);
}

static void *beat(void *argument)
{
    struct owner *owner = argument;
    const shore_host *host = owner->database->host;
    double lease = (double)owner->tenure->lease;
    double pause = lease / BEATS_PER_LEASE;
    shore_status status = SHORE_OK;

    host->set_timeout(lease);
    while (status != SHORE_BUSY && await_turn(owner, pause)) {
        shore_status before = status;

        resign_if_uprooted(owner);
        /* Another of the host's instances may just have sent one. */
        status = owner_confirm(owner, now() > owner->tenure->trusted_until - lease + pause / 2);
        if (status != SHORE_OK && status != before)
            host->log(host, SHORE_LOG_WARNING, "%s", host->error());
    }
    return NULL;
}

shore_status owner_start(struct owner *owner)
{
    owner->beating = true;
    shore_status status = owner->database->host->start_thread(&owner->thread, "shore-beat", beat, owner);
    if (status != SHORE_OK)
        owner->beating = false;
    return status;
}

void owner_stop(struct owner *owner)
{
    pthread_mutex_lock(&owner->mutex);
    bool was_beating = owner->beating;
    owner->beating = false;
    pthread_cond_signal(&owner->stopped);
    pthread_mutex_unlock(&owner->mutex);

    if (was_beating)
        pthread_join(owner->thread, NULL);
}

/* If this fails, the next host waits for the lease to run out. */
void owner_resign(struct owner *owner)
{
    AUTO_BSON update = BCON_NEW("$unset", "{", "owner", "", "}", "$inc", "{", "epoch", BCON_INT64(1), "}");

    owner->tenure->trusted_until = 0;
    owner_update(owner, NULL, update);
    owner->tenure->deposed = true;
}
