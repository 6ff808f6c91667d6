/* Gives a unit to a peer. */
#include "handover.h"

#include <math.h>

#include "canvass.h"
#include "carriage.h"
#include "client/remote/locations.h"
#include "forwarding.h"
#include "local.h"
#include "ownership.h"
#include "peers.h"
#include "transit.h"

/* A record that is "taken" is kept for so many times as long as a search can last. */
enum {
    PATIENCES_TO_KEEP = 100
};

/* Compaction changes a revision too, so holding the writers up may not be enough. */
enum {
    MOST_PASSES = 4
};

struct handover {
    struct cluster *cluster;
    const char *unit;
    const char *peer;
    json_t *options;
    double timeout;
    struct transit transit;
    struct whereabouts whereabouts; /* holds the unit from the second pass on */
};

/* Only the one that has a unit's turn changes its record. */
static shore_status take_turn(struct cluster *cluster, const char *unit, double until, struct hold **turn)
{
    json_auto_t *name = json_sprintf("/turn/%s", unit);

    return name ? hold_take(cluster->holds, json_string_value(name), until, turn) : fail_memory(cluster);
}

/* To a search that has missed the unit meanwhile, it is as if it had been taken back. */
static shore_status undo(struct cluster *cluster, const struct forwarding *forwarding)
{
    shore_status status = transit_unload(cluster, forwarding->place, forwarding->unit);

    return status == SHORE_OK ? forwarding_record(cluster, forwarding, "taken") : status;
}

static shore_status deliver(struct cluster *cluster, const struct forwarding *forwarding, double until)
{
    json_t *question =
        json_pack("{s:s, s:s, s:s}", "ask", "take", "doid", forwarding->unit, "transit", forwarding->place);

    shore_status status = canvass_one(cluster, forwarding->peer, question, until, NULL);
    if (status == SHORE_OK)
        status = forwarding_record(cluster, forwarding, "taken");
    if (status != SHORE_OK)
        return status;

    locations_keep(cluster->locations, forwarding->unit, NULL, forwarding->peer);
    return local_delete(cluster, forwarding->place);
}

static shore_status has_revision(struct cluster *cluster, const char *doid, json_t *revision, bool *same)
{
    json_auto_t *present = NULL;

    shore_status status = local_describe(cluster, doid, "revision", &present);
    *same = json_equal(present, revision);
    return status;
}

/* Sets *current if the target has, verified, what the unit is at this revision. */
static shore_status send_copy(struct handover *handover, json_t *revision, bool *current)
{
    struct cluster *cluster = handover->cluster;
    json_auto_t *expected = NULL;
    json_auto_t *found = NULL;

    shore_status status =
        carriage_run(cluster, false, &(shore_ref){handover->unit}, handover->peer, &(shore_ref){handover->transit.doid},
                     json_pack("{s:s, s:b, s:f, s:O*}", "ack", "durable", "overwrite", true, "timeout",
                               handover->timeout, "backend", json_object_get(handover->options, "backend")),
                     handover->timeout, NULL);
    if (status == SHORE_TOO_LARGE)
        return cluster->host->fail(status, "an object has a longer doid on its way to another owner: %s",
                                   cluster->host->error());
    if (status == SHORE_OK)
        status = has_revision(cluster, handover->unit, revision, current);
    if (status != SHORE_OK || !*current)
        return status;

    status = local_describe(cluster, handover->unit, "digest", &expected);
    if (status == SHORE_OK)
        status = carriage_digest(cluster, handover->peer, handover->transit.doid, handover->timeout, &found);
    if (status == SHORE_OK)
        status = has_revision(cluster, handover->unit, revision, current);
    if (status == SHORE_OK && *current && !json_equal(expected, found))
        return cluster->host->fail(SHORE_DAMAGED,
                                   "the target does not read back as the source does, which therefore stays");
    return status;
}

static shore_status stop_writers(struct handover *handover)
{
    struct cluster *cluster = handover->cluster;
    struct inquiry inquiry = {handover->unit, .intent = INTENT_CHANGE, .only_here = true,
                              .until = seconds_from_now(cluster, handover->timeout)};

    if (handover->whereabouts.hold)
        return SHORE_OK;
    shore_status status = ownership_find(cluster, &inquiry, &handover->whereabouts);
    if (status == SHORE_OK && !handover->whereabouts.here)
        return cluster->host->fail(SHORE_NOT_FOUND, "the object was deleted meanwhile");
    return status == SHORE_OK ? hold_freeze(handover->whereabouts.hold, inquiry.until) : status;
}

/* A process that has the store open as a directory holds nothing, so the revision is checked once it is out of reach.
 */
static shore_status depart(struct handover *handover, json_t *revision, bool *current)
{
    struct cluster *cluster = handover->cluster;
    struct transit *transit = &handover->transit;
    struct forwarding forwarding = {handover->unit, handover->peer, transit->place};

    transit->kept = true;
    shore_status status = forwarding_record(cluster, &forwarding, "leaving");
    if (status == SHORE_OK)
        status = local_rename(cluster, handover->unit, transit->doid);
    if (status == SHORE_OK)
        status = has_revision(cluster, transit->doid, revision, current);
    if (status != SHORE_OK)
        return status;
    return *current ? forwarding_record(cluster, &forwarding, "sent") : undo(cluster, &forwarding);
}

static shore_status make_pass(struct handover *handover, bool *sent)
{
    json_auto_t *revision = NULL;

    shore_status status = local_describe(handover->cluster, handover->unit, "revision", &revision);
    if (status == SHORE_OK)
        status = send_copy(handover, revision, sent);
    if (status == SHORE_OK)
        status = stop_writers(handover);
    return status == SHORE_OK && *sent ? depart(handover, revision, sent) : status;
}

static shore_status send_unit(struct handover *handover)
{
    struct cluster *cluster = handover->cluster;
    bool sent = false;

    shore_status status = transit_begin(cluster, handover->unit, &handover->transit);
    for (int pass = 0; status == SHORE_OK && !sent; pass++)
        status = pass < MOST_PASSES ? make_pass(handover, &sent)
                                    : cluster->host->fail(SHORE_CHANGED, "the object keeps changing, and so stays");
    whereabouts_clear(&handover->whereabouts);
    if (status != SHORE_OK)
        return status;

    status = deliver(cluster, &(struct forwarding){handover->unit, handover->peer, handover->transit.place},
                     canvass_deadline(cluster, seconds_from_now(cluster, handover->timeout)));
    return status == SHORE_OK
               ? SHORE_OK
               : cluster->host->fail(status, "%s; the move will be finished when it can be", cluster->host->error());
}

shore_status handover_run(struct cluster *cluster, const char *unit, const char *peer, json_t *options, double timeout)
{
    struct handover handover = {cluster, unit, peer, options, timeout};
    AUTO_HOLD *hold = NULL;
    bool here = false;

    shore_status status = take_turn(cluster, unit, seconds_from_now(cluster, timeout), &hold);
    if (status == SHORE_OK)
        status = local_find(cluster, unit, NULL, &here, NULL);
    if (status == SHORE_OK)
        status = here ? send_unit(&handover) : cluster->host->fail(SHORE_ELSEWHERE, "the object has moved meanwhile");
    transit_end(&handover.transit);
    return status;
}

/* The target is gone, but may have passed the unit on before. */
static shore_status take_back(struct cluster *cluster, const struct forwarding *forwarding)
{
    shore_identity owner = {""};
    bool here = false;

    shore_status status = ownership_find_rival(cluster, forwarding->unit, INFINITY, &owner);
    if (status == SHORE_OK)
        status = local_find(cluster, forwarding->unit, NULL, &here, NULL);
    if (status != SHORE_OK)
        return status;
    return here || *owner.text ? forwarding_record(cluster, forwarding, "taken") : undo(cluster, forwarding);
}

static bool is_due(const struct cluster *cluster, json_t *record)
{
    double age = (double)(time(NULL) - json_integer_value(json_object_get(record, "time")));

    return !forwarding_is(record, "taken") || age > PATIENCES_TO_KEEP * cluster->patience;
}

static shore_status resume(struct cluster *cluster, const char *unit)
{
    AUTO_HOLD *turn = NULL;
    json_auto_t *records = NULL;

    if (take_turn(cluster, unit, 0, &turn) != SHORE_OK)
        return SHORE_OK;
    shore_status status = forwarding_read(cluster, unit, &records);
    json_t *record = json_object_get(records, unit);
    if (status != SHORE_OK || !record || !is_due(cluster, record))
        return status;

    struct forwarding forwarding = {unit, text_of(record, "to"), text_of(record, "transit")};
    json_auto_t *target = peers_find(cluster->peers, forwarding.peer);
    if (forwarding_is(record, "taken"))
        return forwarding_erase(cluster, unit);
    if (forwarding_is(record, "leaving"))
        return undo(cluster, &forwarding);
    return target ? deliver(cluster, &forwarding, canvass_deadline(cluster, INFINITY))
                  : take_back(cluster, &forwarding);
}

shore_status handover_recover(struct cluster *cluster)
{
    json_auto_t *records = NULL;
    const char *unit;
    json_t *record;

    shore_status status = forwarding_read(cluster, NULL, &records);
    json_object_foreach(records, unit, record) {
        if (status == SHORE_OK && forwarding_is(record, "leaving"))
            status = resume(cluster, unit);
    }
    return status;
}

void handover_resume(struct cluster *cluster)
{
    json_auto_t *records = NULL;
    const char *unit;
    json_t *record;

    note_chore(cluster, forwarding_read(cluster, NULL, &records));
    json_object_foreach(records, unit, record) {
        if (!cluster->closing && is_due(cluster, record))
            note_chore(cluster, resume(cluster, unit));
    }
}
