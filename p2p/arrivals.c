/* The target's side of a handover, and the clearing of transit places. */
#include "arrivals.h"

#include <math.h>

#include "canvass.h"
#include "forwarding.h"
#include "local.h"
#include "ownership.h"
#include "peers.h"
#include "transit.h"

static shore_status read_place(const struct cluster *cluster, json_t *question, const char **place)
{
    *place = text_of(question, "transit");
    if (*place && strncmp(*place, TRANSIT "/", sizeof TRANSIT) == 0)
        return SHORE_OK;
    cluster->host->fail(SHORE_INVALID, "a transit place is needed");
    return SHORE_INVALID;
}

shore_status arrivals_answer_take(struct cluster *cluster, json_t *question, json_t *answer)
{
    const char *unit = text_of(question, "doid");
    AUTO_HOLD *hold = NULL;
    const char *place;

    (void)answer;
    shore_status status = read_place(cluster, question, &place);
    if (status == SHORE_OK)
        status = hold_take(cluster->holds, place, canvass_deadline(cluster, INFINITY), &hold);
    if (status == SHORE_OK && peers_phase(cluster->peers) != PHASE_SERVING)
        return cluster->host->fail(SHORE_UNREACHABLE, "it is starting or stopping");
    if (status == SHORE_OK)
        status = unit ? transit_unload(cluster, place, unit) : cluster->host->fail(SHORE_INVALID, "a doid is needed");
    return status == SHORE_OK ? local_delete(cluster, place) : status;
}

shore_status arrivals_answer_fate(struct cluster *cluster, json_t *question, json_t *answer)
{
    bool needed = true;
    const char *place;

    shore_status status = read_place(cluster, question, &place);
    if (status == SHORE_OK)
        status = forwarding_needs(cluster, place, &needed);
    return status == SHORE_OK ? add_keys(cluster, answer, json_pack("{s:b}", "needed", needed)) : status;
}

/* A copy appears in its place whole or not at all. */
static shore_status adopt(struct cluster *cluster, const char *place)
{
    json_auto_t *units = json_array();

    shore_status status = transit_list_units(cluster, place, units);
    for (size_t i = 0; status == SHORE_OK && i < json_array_size(units); i++) {
        struct inquiry inquiry = {json_string_value(json_array_get(units, i)), .intent = INTENT_CREATE, .afresh = true,
                                  .until = canvass_deadline(cluster, INFINITY)};
        AUTO_WHEREABOUTS whereabouts = {0};

        status = ownership_find(cluster, &inquiry, &whereabouts);
        if (status == SHORE_OK && whereabouts.here)
            status = transit_unload(cluster, place, inquiry.unit);
    }
    return status == SHORE_EXISTS ? SHORE_OK : status;
}

static shore_status sweep(struct cluster *cluster, const char *place)
{
    shore_identity source = transit_source(place);
    json_auto_t *list = peers_list(cluster->peers);
    const char *gone = text_of(json_object_get(list, source.text), "gone");
    json_auto_t *answer = NULL;
    bool needed = false;

    /* It may be this daemon's own, under an earlier id. */
    shore_status status = forwarding_needs(cluster, place, &needed);
    if (status != SHORE_OK || needed)
        return status;

    if (same_text(gone, "forgotten"))
        status = adopt(cluster, place);
    else if (!gone && json_object_get(list, source.text) && !same_text(source.text, peers_self(cluster->peers).text))
        status = canvass_one(cluster, source.text, json_pack("{s:s, s:s}", "ask", "fate", "transit", place),
                             canvass_deadline(cluster, INFINITY), &answer);
    return status == SHORE_OK && !flag_of(answer, "needed") ? local_delete(cluster, place) : status;
}

void arrivals_sweep(struct cluster *cluster)
{
    json_auto_t *places = json_array();

    note_chore(cluster, local_list(cluster, TRANSIT, places));
    for (size_t i = 0; !cluster->closing && i < json_array_size(places); i++)
        note_chore(cluster, sweep(cluster, json_string_value(json_array_get(places, i))));
}
