/* The record that a daemon keeps of a unit from before it gives it up until long after. */
#include "forwarding.h"

#include <math.h>

#include "canvass.h"
#include "client/remote/locations.h"
#include "local.h"
#include "ownership.h"
#include "peers.h"
#include "transit.h"

#define FORWARD_RECORD "forward"

/* A record that is "taken" is kept for so many times as long as a search can last. */
enum {
    PATIENCES_TO_KEEP = 100
};

static bool is_in(json_t *record, const char *state)
{
    return same_text(text_of(record, "state"), state);
}

shore_status forwarding_take_turn(struct cluster *cluster, const char *unit, double until, struct hold **turn)
{
    json_auto_t *name = json_sprintf("/turn/%s", unit);

    return name ? hold_take(cluster->holds, json_string_value(name), until, turn) : fail_memory(cluster);
}

shore_status forwarding_record(struct cluster *cluster, const struct forwarding *forwarding, const char *state)
{
    return local_write_record(cluster, FORWARD_RECORD, forwarding->unit,
                              json_pack("{s:s, s:s, s:s, s:I}", "to", forwarding->peer, "transit", forwarding->place,
                                        "state", state, "time", (json_int_t)time(NULL)));
}

/* To a search that has missed the unit meanwhile, it is as if it had been taken back. */
shore_status forwarding_undo(struct cluster *cluster, const struct forwarding *forwarding)
{
    shore_status status = transit_unload(cluster, forwarding->place, forwarding->unit);

    return status == SHORE_OK ? forwarding_record(cluster, forwarding, "taken") : status;
}

shore_status forwarding_deliver(struct cluster *cluster, const struct forwarding *forwarding, double until)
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

shore_status forwarding_tell(struct cluster *cluster, const char *unit, json_t *answer)
{
    json_auto_t *records = NULL;

    shore_status status = local_read_records(cluster, FORWARD_RECORD, unit, &records);
    json_t *record = json_object_get(records, unit);
    if (status != SHORE_OK || !record)
        return status;
    return add_keys(cluster, answer,
                    is_in(record, "taken")
                        ? json_pack("{s:O}", "moved", json_object_get(record, "transit"))
                        : json_pack("{s:b, s:O}", "undecided", true, "to", json_object_get(record, "to")));
}

shore_status forwarding_needs(struct cluster *cluster, const char *place, bool *needed)
{
    json_auto_t *records = NULL;
    const char *unit;
    json_t *record;

    *needed = holds_have(cluster->holds, place);
    shore_status status = local_read_records(cluster, FORWARD_RECORD, NULL, &records);
    json_object_foreach(records, unit, record)
        *needed |= !is_in(record, "taken") && same_text(text_of(record, "transit"), place);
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
    return here || *owner.text ? forwarding_record(cluster, forwarding, "taken") : forwarding_undo(cluster, forwarding);
}

static bool is_due(const struct cluster *cluster, json_t *record, bool peers)
{
    double age = (double)(time(NULL) - json_integer_value(json_object_get(record, "time")));

    return is_in(record, "leaving") ||
           (peers && (is_in(record, "sent") || age > PATIENCES_TO_KEEP * cluster->patience));
}

static shore_status resume(struct cluster *cluster, const char *unit, bool peers)
{
    SCOPED_HOLD *turn = NULL;
    json_auto_t *records = NULL;

    if (forwarding_take_turn(cluster, unit, 0, &turn) != SHORE_OK)
        return SHORE_OK;
    shore_status status = local_read_records(cluster, FORWARD_RECORD, unit, &records);
    json_t *record = json_object_get(records, unit);
    if (status != SHORE_OK || !record || !is_due(cluster, record, peers))
        return status;

    struct forwarding forwarding = {unit, text_of(record, "to"), text_of(record, "transit")};
    json_auto_t *target = peers_find(cluster->peers, forwarding.peer);
    if (is_in(record, "taken"))
        return local_write_record(cluster, FORWARD_RECORD, unit, json_null());
    if (is_in(record, "leaving"))
        return forwarding_undo(cluster, &forwarding);
    return target ? forwarding_deliver(cluster, &forwarding, canvass_deadline(cluster, INFINITY))
                  : take_back(cluster, &forwarding);
}

shore_status forwarding_resume(struct cluster *cluster, bool peers)
{
    json_auto_t *records = NULL;
    const char *unit;
    json_t *record;

    shore_status status = local_read_records(cluster, FORWARD_RECORD, NULL, &records);
    json_object_foreach(records, unit, record) {
        shore_status outcome =
            !cluster->closing && is_due(cluster, record, peers) ? resume(cluster, unit, peers) : SHORE_OK;
        status = outcome == SHORE_OK ? status : outcome;
    }
    return status;
}
