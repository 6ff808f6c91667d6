/* The operations that the router does itself. */
#include "operations.h"

#include <xxhash.h>

#include "canvass.h"
#include "courier.h"
#include "handover.h"
#include "local.h"
#include "membership.h"
#include "peers.h"

shore_status operation_peers(struct visit *visit)
{
    struct cluster *cluster = visit->cluster;
    json_auto_t *list = peers_list(cluster->peers);
    const char *named = shore_text(visit->task, "peer");

    visit->task->concluded = true;
    shore_status status = visit->local ? SHORE_OK : membership_probe(cluster, canvass_deadline(cluster, visit->until));
    if (status != SHORE_OK)
        return status;
    return add_keys(cluster, visit->task->reply,
                    json_pack("{s:o, s:O*, s:I}", "peers", peers_report(cluster->peers), "gone",
                              named ? json_object_get(json_object_get(list, named), "gone") : NULL, "rounds",
                              (json_int_t)courier_rounds(cluster->courier)));
}

shore_status operation_locate(struct visit *visit)
{
    shore_task *task = visit->task;
    const struct whereabouts *source = &visit->source;

    if (!visit->unit)
        return task->host->fail(SHORE_INVALID, "a doid is needed");
    visit->afresh = true;
    shore_status status = visit_find_source(visit, INTENT_READ);
    task->concluded = true;
    if (status != SHORE_OK && status != SHORE_ELSEWHERE)
        return status;
    if (!source->here && !*source->owner.text)
        return task->host->fail(SHORE_NOT_FOUND, "there is no object \"%s\"", visit->unit);

    status = visit_name_node(visit, source->here ? peers_self(visit->cluster->peers).text : source->owner.text);
    return status == SHORE_OK ? shore_answer(task, "since", json_real(source->since)) : status;
}

shore_status operation_forget(struct visit *visit)
{
    visit->task->concluded = true;
    return membership_forget(visit->cluster, shore_text(visit->task, "peer"));
}

/* Fragments with the same number go to the same daemon, and so stay together. */
static const char *heir_of(const char *unit, json_t *heirs)
{
    uint64_t choice =
        shore_is_inner(unit) ? strtoull(strrchr(unit, '/') + 1, NULL, 10) : XXH3_64bits(unit, strlen(unit));

    return json_string_value(json_array_get(heirs, choice % json_array_size(heirs)));
}

static shore_status give_all_away(const struct visit *visit, json_t *heirs, size_t *count)
{
    struct cluster *cluster = visit->cluster;
    json_auto_t *units = json_array();

    shore_status status = local_list_units(cluster, units);
    for (*count = 0; status == SHORE_OK && *count < json_array_size(units); ++*count) {
        const char *unit = json_string_value(json_array_get(units, *count));

        status = handover_run(cluster, unit, heir_of(unit, heirs), NULL, visit->timeout);
        if (status == SHORE_ELSEWHERE || status == SHORE_NOT_FOUND)
            status = SHORE_OK;
        else if (status != SHORE_OK)
            cluster->host->fail(status, "%s: %s", unit, cluster->host->error());
    }
    return status;
}

static shore_status check_leaving(struct cluster *cluster, json_t *heirs)
{
    shore_identity self = peers_self(cluster->peers);
    json_auto_t *snapshots = NULL;

    for (size_t i = json_array_size(heirs); i-- > 0;) {
        if (same_text(json_string_value(json_array_get(heirs, i)), self.text))
            json_array_remove(heirs, i);
    }
    if (json_array_size(heirs) == 0)
        return cluster->host->fail(SHORE_INVALID, "the daemon has no peer to give its objects to");

    shore_status status = local_list_snapshots(cluster, &snapshots);
    if (status == SHORE_OK && json_array_size(snapshots) > 0)
        return cluster->host->fail(SHORE_BUSY, "snapshots do not move, and the daemon has one, \"%s\"; drop it first",
                                   json_string_value(json_array_get(snapshots, 0)));
    return status;
}

shore_status operation_leave(struct visit *visit)
{
    struct cluster *cluster = visit->cluster;
    json_auto_t *heirs = peers_by_seniority(cluster->peers);
    uint64_t moved = 0;

    visit->task->concluded = true;
    shore_status status = check_leaving(cluster, heirs);
    if (status != SHORE_OK)
        return status;

    /* What was claimed before the phase changed may appear after the first listing. */
    peers_set_phase(cluster->peers, PHASE_LEAVING);
    for (size_t count = 1; status == SHORE_OK && count > 0; moved += count)
        status = give_all_away(visit, heirs, &count);
    if (status != SHORE_OK) {
        peers_set_phase(cluster->peers, PHASE_SERVING);
        return status;
    }
    cluster->node->stop();
    return shore_tally(visit->task, "moved", moved);
}
