/* The list of the cluster's daemons. */
#include "peers.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/file.h>
#include <unistd.h>
#include <xxhash.h>

#include "courier.h"
#include "local.h"

#define PEER_RECORD "peer"

struct peers {
    struct cluster *cluster;
    pthread_mutex_t mutex;
    pthread_cond_t changed; /* the phase has */
    json_t *list;           /* replaced, never changed */
    json_t *silent;         /* by id */
    json_t *former;         /* the entries that it had when it last left */
    shore_identity self;
    _Atomic(enum phase) phase;
    bool recorded;
    bool settled;
    bool erased;
    int lock_file;
};

static json_int_t version_of(json_t *entry)
{
    return json_integer_value(json_object_get(entry, "version"));
}

static json_t *own_entry(const struct peers *peers, json_t *earlier)
{
    const shore_node *node = peers->cluster->node;
    struct timespec now;

    clock_gettime(CLOCK_REALTIME, &now);
    double joined = earlier ? json_number_value(json_object_get(earlier, "joined")) : shore_seconds(now);
    return json_pack("{s:o, s:s*, s:f, s:I}", "url", peers->cluster->host->text_to_json(node->clients.url), "post",
                     node->launch.url, "joined", joined, "version", version_of(earlier) + 1);
}

/* Two daemons on one store would both speak for it. */
static shore_status represent(struct peers *peers)
{
    const shore_host *host = peers->cluster->host;
    const shore_core *core = peers->cluster->node->core;
    char path[PATH_MAX];

    snprintf(path, sizeof path, "%s/node.lock", host->store);
    if (peers->lock_file < 0)
        peers->lock_file = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (peers->lock_file < 0 || flock(peers->lock_file, LOCK_EX | LOCK_NB) != 0)
        return errno == EWOULDBLOCK ? host->fail(SHORE_BUSY, "another daemon serves this store as a node of a cluster")
                                    : host->fail_errno(errno, "cannot lock %s", path);
    core->catalog->represent(core->catalog_instance);
    return SHORE_OK;
}

/* Those that are gone stay, since the store may be the only one to know of them. */
static shore_status erase_members(struct peers *peers, json_t *entries)
{
    json_auto_t *nulls = json_object();
    const char *id;
    json_t *entry;

    json_object_foreach(entries, id, entry) {
        if (!json_object_get(entry, "gone") && json_object_set(nulls, id, json_null()) != 0)
            return fail_memory(peers->cluster);
    }
    return json_object_size(nulls) > 0 ? local_write_records(peers->cluster, PEER_RECORD, json_incref(nulls))
                                       : SHORE_OK;
}

static shore_status record_self(struct peers *peers, bool settled)
{
    shore_status status = represent(peers);

    if (status == SHORE_OK && !peers->recorded)
        status = erase_members(peers, peers->former);
    if (status == SHORE_OK)
        status = local_write_records(peers->cluster, PEER_RECORD, json_incref(peers->list));
    if (status == SHORE_OK)
        status = local_write_record(peers->cluster, SHORE_NODE_RECORD, "self",
                                    json_pack("{s:s, s:b}", "id", peers->self.text, "settled", settled));
    if (status == SHORE_OK) {
        peers->recorded = true;
        peers->settled = settled;
    }
    return status;
}

/* Takes over the entries. */
static shore_status apply(struct peers *peers, json_t *entries)
{
    json_auto_t *changes = entries;
    json_auto_t *list = shore_json_copy(peers->list);

    if (json_object_update(list, changes) != 0)
        return fail_memory(peers->cluster);
    if (json_object_size(changes) == 0)
        return SHORE_OK;
    if (peers->erased)
        return peers->cluster->host->fail(SHORE_UNREACHABLE, "the daemon has left the cluster");

    shore_status status = peers->recorded ? SHORE_OK : record_self(peers, peers->phase >= PHASE_SERVING);
    if (status == SHORE_OK)
        status = local_write_records(peers->cluster, PEER_RECORD, json_incref(changes));
    if (status == SHORE_OK) {
        json_decref(peers->list);
        peers->list = json_incref(list);
    }
    return status;
}

static shore_status start_alone(struct peers *peers, json_t *earlier)
{
    const char *id;
    json_t *entry;

    peers->list = json_pack("{s:o}", peers->self.text, own_entry(peers, NULL));
    int failed = !peers->list;
    json_object_foreach(earlier, id, entry)
        failed |= json_object_set(json_object_get(entry, "gone") ? peers->list : peers->former, id, entry);
    return failed ? fail_memory(peers->cluster) : SHORE_OK;
}

static shore_status load(struct peers *peers)
{
    json_auto_t *own = NULL;
    json_auto_t *list = NULL;

    shore_status status = local_read_records(peers->cluster, SHORE_NODE_RECORD, "self", &own);
    if (status == SHORE_OK)
        status = local_read_records(peers->cluster, PEER_RECORD, NULL, &list);
    if (status != SHORE_OK)
        return status;

    const char *id = text_of(json_object_get(own, "self"), "id");
    if (!id)
        return start_alone(peers, list);

    snprintf(peers->self.text, sizeof peers->self.text, "%s", id);
    peers->list = json_incref(list);
    peers->recorded = true;
    peers->settled = flag_of(json_object_get(own, "self"), "settled");
    peers->phase = PHASE_JOINING;
    status = represent(peers);
    if (status != SHORE_OK)
        return status;

    /* It may have been killed while it left. */
    if (json_object_get(json_object_get(list, id), "gone")) {
        peers->phase = PHASE_OUTCAST;
        return SHORE_OK;
    }
    return apply(peers, json_pack("{s:o}", id, own_entry(peers, json_object_get(list, id))));
}

shore_status peers_open(struct cluster *cluster)
{
    struct peers *peers = cluster->peers = calloc(1, sizeof *peers);
    if (!peers)
        return fail_memory(cluster);

    *peers = (struct peers){cluster,
                            PTHREAD_MUTEX_INITIALIZER,
                            PTHREAD_COND_INITIALIZER,
                            .silent = json_object(),
                            .former = json_object(),
                            .self = random_identity(),
                            .lock_file = -1};
    return load(peers);
}

void peers_destroy(struct peers *peers)
{
    if (!peers)
        return;
    if (peers->lock_file >= 0)
        close(peers->lock_file);
    json_decref(peers->list);
    json_decref(peers->silent);
    json_decref(peers->former);
    free(peers);
}

shore_identity peers_self(struct peers *peers)
{
    SHORE_LOCKED(&peers->mutex);

    return peers->self;
}

json_t *peers_list(struct peers *peers)
{
    SHORE_LOCKED(&peers->mutex);

    return json_incref(peers->list);
}

json_t *peers_find(struct peers *peers, const char *id)
{
    json_auto_t *list = peers_list(peers);
    json_t *entry = id ? json_object_get(list, id) : NULL;

    return json_object_get(entry, "gone") ? NULL : json_incref(entry);
}

shore_status peers_resolve(struct peers *peers, const char *name, shore_identity *id)
{
    json_auto_t *list = peers_list(peers);
    const char *key;
    json_t *entry;

    json_object_foreach(list, key, entry) {
        if (!json_object_get(entry, "gone") && (same_text(key, name) || same_text(text_of(entry, "url"), name))) {
            snprintf(id->text, sizeof id->text, "%s", key);
            return SHORE_OK;
        }
    }
    return peers->cluster->host->fail(SHORE_INVALID, "no peer has the id or the URL \"%s\"; `shore peers` lists them",
                                      name ? name : "");
}

static bool is_senior(json_t *list, const char *id, const char *other)
{
    double joined = json_number_value(json_object_get(json_object_get(list, id), "joined"));
    double other_joined = json_number_value(json_object_get(json_object_get(list, other), "joined"));

    return joined != other_joined ? joined < other_joined : strcmp(id, other) < 0;
}

static json_t *order(json_t *list)
{
    json_auto_t *ids = json_array();
    const char *id;
    json_t *entry;

    json_object_foreach(list, id, entry) {
        size_t place = json_array_size(ids);
        while (place > 0 && is_senior(list, id, json_string_value(json_array_get(ids, place - 1))))
            place--;
        if (!json_object_get(entry, "gone") && json_array_insert_new(ids, place, json_string(id)) != 0)
            return NULL;
    }
    return json_incref(ids);
}

json_t *peers_by_seniority(struct peers *peers)
{
    json_auto_t *list = peers_list(peers);

    return order(list);
}

json_int_t peers_digest(struct peers *peers)
{
    json_auto_t *list = peers_list(peers);
    uint64_t digest = 0;
    const char *id;
    json_t *entry;

    json_object_foreach(list, id, entry)
        digest +=
            XXH3_64bits_withSeed(id, strlen(id), json_object_get(entry, "gone") ? 0 : (uint64_t)version_of(entry));
    return (json_int_t)(digest >> 1);
}

static bool is_entry(const char *id, json_t *entry)
{
    size_t digits = sizeof(shore_identity) - 1;

    return strlen(id) == digits && strspn(id, "0123456789abcdef") == digits && text_of(entry, "url") &&
           version_of(entry) > 0;
}

static bool supersedes(json_t *entry, json_t *known)
{
    return !json_object_get(known, "gone") && (json_object_get(entry, "gone") || version_of(entry) > version_of(known));
}

shore_status peers_merge(struct peers *peers, json_t *list)
{
    json_auto_t *changes = json_object();
    int failed = 0;
    const char *id;
    json_t *entry;
    SHORE_LOCKED(&peers->mutex);

    json_object_foreach(list, id, entry) {
        if (!is_entry(id, entry) || !supersedes(entry, json_object_get(peers->list, id)))
            continue;

        /* A later version of this daemon's own entry means that its catalogue was restored from a backup. */
        bool own = same_text(id, peers->self.text);
        bool gone = json_object_get(entry, "gone");
        failed |= json_object_set_new(changes, id, own && !gone ? own_entry(peers, entry) : json_incref(entry));
        if (own && gone)
            peers->phase = PHASE_OUTCAST;
    }
    return failed ? fail_memory(peers->cluster) : apply(peers, json_incref(changes));
}

shore_status peers_strike(struct peers *peers, const char *id, const char *how)
{
    SHORE_LOCKED(&peers->mutex);
    json_auto_t *entry = shore_json_copy(json_object_get(peers->list, id));

    if (json_object_set_new(entry, "gone", json_string(how)) != 0)
        return fail_memory(peers->cluster);
    return apply(peers, json_pack("{s:O}", id, entry));
}

bool peers_are_recorded(struct peers *peers)
{
    SHORE_LOCKED(&peers->mutex);

    return peers->recorded;
}

bool peers_are_settled(struct peers *peers)
{
    SHORE_LOCKED(&peers->mutex);

    return peers->settled;
}

shore_status peers_settle(struct peers *peers)
{
    SHORE_LOCKED(&peers->mutex);

    return peers->settled ? SHORE_OK : record_self(peers, true);
}

shore_status peers_renew(struct peers *peers)
{
    shore_identity id = random_identity();
    SHORE_LOCKED(&peers->mutex);

    json_t *list = shore_json_copy(peers->list);
    if (json_object_set_new(list, id.text, own_entry(peers, NULL)) != 0) {
        json_decref(list);
        return fail_memory(peers->cluster);
    }
    json_decref(peers->list);
    peers->list = list;
    peers->self = id;
    peers->phase = PHASE_JOINING;
    return record_self(peers, false);
}

shore_status peers_erase(struct peers *peers, bool for_good)
{
    SHORE_LOCKED(&peers->mutex);

    peers->erased = true;
    shore_status status = local_write_record(peers->cluster, SHORE_NODE_RECORD, "self", json_null());
    return status == SHORE_OK && for_good ? erase_members(peers, peers->list) : status;
}

json_t *peers_former(struct peers *peers)
{
    return peers->former;
}

enum phase peers_phase(struct peers *peers)
{
    return peers->phase;
}

void peers_set_phase(struct peers *peers, enum phase phase)
{
    SHORE_LOCKED(&peers->mutex);

    if (peers->phase != PHASE_OUTCAST)
        peers->phase = phase;
    pthread_cond_broadcast(&peers->changed);
}

shore_status peers_await_joining(struct peers *peers, double until)
{
    const shore_host *host = peers->cluster->host;

    if (peers->phase == PHASE_SERVING)
        return SHORE_OK;
    SHORE_LOCKED(&peers->mutex);

    while (peers->phase < PHASE_SERVING) {
        if (!wait_until(peers->cluster, &peers->changed, &peers->mutex, until))
            return host->fail(SHORE_UNREACHABLE, "the daemon at %s is still joining its cluster", host->location);
    }
    if (peers->phase != PHASE_OUTCAST)
        return SHORE_OK;
    return host->fail(SHORE_UNREACHABLE, "the daemon at %s is no longer in its cluster; start it again to have it join",
                      host->location);
}

void peers_note_answers(struct peers *peers, json_t *answers)
{
    const char *id;
    json_t *answer;
    SHORE_LOCKED(&peers->mutex);

    json_object_foreach(answers, id, answer) {
        if (json_integer_value(json_object_get(answer, "failure")) == SHORE_UNREACHABLE)
            json_object_set(peers->silent, id, json_true());
        else
            json_object_del(peers->silent, id);
    }
}

json_t *peers_report(struct peers *peers)
{
    SHORE_LOCKED(&peers->mutex);
    json_auto_t *ids = order(peers->list);
    json_auto_t *report = ids ? json_array() : NULL;
    size_t index;
    json_t *id;

    json_array_foreach(ids, index, id) {
        const char *key = json_string_value(id);
        json_t *entry = json_object_get(peers->list, key);
        bool launched = courier_is_launched(peers->cluster, text_of(entry, "post"));
        const shore_messenger *way = launched ? &peers->cluster->node->launch : &peers->cluster->node->clients;

        json_t *line = json_pack("{s:O, s:O, s:b, s:b, s:s}", "id", id, "url", json_object_get(entry, "url"), "self",
                                 same_text(key, peers->self.text), "up", !json_object_get(peers->silent, key),
                                 "network", way->network->plugin.name);
        if (json_array_append_new(report, line) != 0)
            return NULL;
    }
    return json_incref(report);
}
