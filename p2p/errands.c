/* Sends errands to the daemons of a partitioned object's fragments. Each waits on a thread of its own, since how many
 * daemons can work at once has nothing to do with this one's cores. */
#include "errands.h"

#include <math.h>
#include <sys/param.h>

#include "canvass.h"
#include "handles.h"
#include "ownership.h"
#include "peers.h"

enum {
    MOST_AT_ONCE = 32
};

struct sending {
    const struct distant *distant;
    shore_errand *errands;
    size_t count;
    atomic_size_t next;
    _Atomic shore_status status; /* of the first that failed */
    char *error;
};

struct delivery {
    const struct distant *distant;
    shore_errand *errand;
};

static shore_status find_daemon(const struct distant *distant, uint32_t fragment, bool afresh, shore_identity *daemon)
{
    struct cluster *cluster = distant->cluster;
    json_auto_t *unit = json_sprintf(FRAGMENTS "/%s/%u", text_of(distant->spread.partition, "id"), fragment);
    struct inquiry inquiry = {json_string_value(unit), distant->name.snapshot, .afresh = afresh,
                              .until = canvass_deadline(cluster, INFINITY)};
    AUTO_WHEREABOUTS found = {0};

    shore_status status = unit ? ownership_find(cluster, &inquiry, &found) : fail_memory(cluster);
    if (status == SHORE_OK && !found.here && !*found.owner.text)
        return cluster->host->fail(SHORE_DAMAGED, "it is nowhere: its daemon was forgotten, or the object deleted");
    *daemon = found.here ? peers_self(cluster->peers) : found.owner;
    return status;
}

shore_status errands_find_daemon(const shore_spread *spread, uint32_t fragment, shore_identity *daemon)
{
    return find_daemon(distant_of(spread), fragment, false, daemon);
}

static shore_status call_get(shore_t *handle, const char *options, void *context)
{
    const struct delivery *delivery = context;
    const struct distant *distant = delivery->distant;
    json_t *rows = json_object_get(distant->request, "rows");
    shore_ref at = {distant->name.doid, distant->name.column,
                    (uint64_t)json_integer_value(json_object_get(distant->request, "row")),
                    rows ? (uint64_t)json_integer_value(rows) : distant->source.rows};
    const shore_cells *given = delivery->errand->given;

    shore_status status = given ? shore_put(handle, &(shore_ref){"given", "given", 0, given->rows}, given, NULL,
                                            "{\"draft\": true, \"verbatim\": true}")
                                : SHORE_OK;
    return status == SHORE_OK ? shore_get(handle, &at, &delivery->errand->cells, options) : status;
}

static json_t *describe_part(const shore_errand *errand)
{
    json_auto_t *part = json_object();

    int failed = errand->own_rows && json_object_set_new(part, "rows_of", json_integer(errand->fragment));
    failed |= errand->region && json_object_set_new(part, "region", shore_box_to_json(errand->region, errand->axes));
    return failed ? NULL : json_incref(part);
}

static json_t *describe_errand(const struct delivery *delivery, bool at_owner)
{
    const struct distant *distant = delivery->distant;
    const shore_errand *errand = delivery->errand;
    const char *id = text_of(distant->spread.partition, "id");
    json_t *wait = json_object_get(json_object_get(distant->task->dictionary, "spread"), "wait");
    json_auto_t *options =
        shore_json_with(json_pack("{s:o, s:b, s:O*, s:{s:O*, s:b, s:o}}", "fragment",
                                  at_owner ? json_string(id) : json_sprintf("%s/%u", id, errand->fragment), "verbatim",
                                  true, "process", errand->steps, "spread", "wait", wait, "on_get",
                                  distant->task->runs_on_get, "errand", describe_part(errand)),
                        "as_of", distant->name.snapshot);

    if (distant->request && json_object_update(options, distant->request) != 0)
        return NULL;
    json_object_del(options, "row");
    json_object_del(options, "rows");
    return json_incref(options);
}

static shore_status deliver_to(const struct distant *distant, shore_errand *errand, const char *daemon, bool at_owner)
{
    struct delivery delivery = {distant, errand};
    shore_task *task = distant->task;

    shore_status status =
        handles_call(distant->cluster->handles, task, (struct callee){distant->timeout, daemon, errand->given},
                     describe_errand(&delivery, at_owner), call_get, &delivery);
    if (status == SHORE_OK && !same_text(daemon, peers_self(distant->cluster->peers).text))
        task->bytes_moved += errand->cells.size + (errand->given ? errand->given->size : 0);
    return status;
}

/* A fragment in which nothing of the column is written lacks it. The owner has every column. */
static shore_status deliver_to_owner(const struct distant *distant, shore_errand *errand)
{
    struct cluster *cluster = distant->cluster;
    struct inquiry inquiry = {distant->name.doid, distant->name.snapshot, .until = canvass_deadline(cluster, INFINITY)};
    AUTO_WHEREABOUTS found = {0};

    shore_status status = ownership_find(cluster, &inquiry, &found);
    shore_identity owner = *found.owner.text ? found.owner : peers_self(cluster->peers);
    return status == SHORE_OK ? deliver_to(distant, errand, owner.text, true) : status;
}

/* The cache may name a daemon that the fragment has left. */
static shore_status deliver(const struct distant *distant, shore_errand *errand)
{
    shore_identity daemon;
    shore_status status = SHORE_CHANGED;

    for (int attempt = 0; attempt < 2 && status == SHORE_CHANGED; attempt++) {
        status = find_daemon(distant, errand->fragment, attempt > 0, &daemon);
        if (status == SHORE_OK)
            status = deliver_to(distant, errand, daemon.text, false);
    }
    return status == SHORE_NOT_FOUND ? deliver_to_owner(distant, errand) : status;
}

static void *deliver_all(void *context)
{
    struct sending *sending = context;
    const shore_host *host = sending->distant->cluster->host;

    for (size_t index; sending->status == SHORE_OK && (index = sending->next++) < sending->count;) {
        shore_status status = deliver(sending->distant, &sending->errands[index]);

        if (status != SHORE_OK && atomic_compare_exchange_strong(&sending->status, &(shore_status){SHORE_OK}, status)) {
            host->fail(status, "fragment %u: %s", sending->errands[index].fragment, host->error());
            sending->error = strdup(host->error());
        }
    }
    return NULL;
}

shore_status errands_send(const shore_spread *spread, shore_errand *errands, size_t count)
{
    struct sending sending = {distant_of(spread), errands, count};
    const struct cluster *cluster = sending.distant->cluster;
    pthread_t threads[MOST_AT_ONCE - 1];
    size_t started = 0;

    while (started + 1 < MIN(count, MOST_AT_ONCE) &&
           cluster->host->start_thread(&threads[started], "shore-errand", deliver_all, &sending) == SHORE_OK)
        started++;

    cluster->node->idle(true);
    deliver_all(&sending);
    while (started > 0)
        pthread_join(threads[--started], NULL);
    cluster->node->idle(false);

    SHORE_AUTO_FREE char *error = sending.error;
    return sending.status == SHORE_OK ? SHORE_OK
                                      : cluster->host->fail(sending.status, "%s", error ? error : "out of memory");
}
