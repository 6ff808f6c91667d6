/* Keeps the lists of the daemons alike, and takes daemons off them. */
#include "membership.h"

#include "canvass.h"
#include "holds.h"
#include "local.h"
#include "peers.h"

/* In seconds. A peer that takes longer hears of it by gossip. */
#define NEWS_PATIENCE 1.0

bool membership_is_alone(struct cluster *cluster)
{
    shore_identity self = peers_self(cluster->peers);
    json_auto_t *list = peers_list(cluster->peers);
    const char *id;
    json_t *entry;

    json_object_foreach(list, id, entry) {
        if (!json_object_get(entry, "gone") && !same_text(id, self.text))
            return false;
    }
    return true;
}

/* A daemon that was forgotten may have forgotten the others in turn, so it is only told. */
shore_status membership_answer_meeting(struct cluster *cluster, json_t *question, json_t *answer)
{
    json_auto_t *list = peers_list(cluster->peers);
    bool gone = json_object_get(json_object_get(list, text_of(question, "from")), "gone");

    shore_status status = gone ? SHORE_OK : peers_merge(cluster->peers, json_object_get(question, "peers"));
    return status == SHORE_OK ? add_keys(cluster, answer, json_pack("{s:o}", "peers", peers_list(cluster->peers)))
                              : status;
}

shore_status membership_answer_pulse(struct cluster *cluster, json_t *question, json_t *answer)
{
    (void)question;
    return add_keys(cluster, answer, json_pack("{s:I}", "digest", peers_digest(cluster->peers)));
}

static json_t *meeting(struct cluster *cluster)
{
    return json_pack("{s:s, s:o}", "ask", "meet", "peers", peers_list(cluster->peers));
}

shore_status membership_spread(struct cluster *cluster, double until, json_t **answers)
{
    const char *id;
    json_t *answer;

    shore_status status = canvass_all(cluster, meeting(cluster), until, NULL, answers);
    json_object_foreach(*answers, id, answer) {
        if (status == SHORE_OK)
            status = peers_merge(cluster->peers, json_object_get(answer, "peers"));
    }
    return status;
}

shore_status membership_gossip(struct cluster *cluster, size_t turn)
{
    json_auto_t *ids = peers_by_seniority(cluster->peers);
    const char *id = json_array_size(ids) ? json_string_value(json_array_get(ids, turn % json_array_size(ids))) : NULL;
    double until = seconds_from_now(cluster, NEWS_PATIENCE);
    json_auto_t *pulse = NULL;
    json_auto_t *answer = NULL;

    if (id && same_text(id, peers_self(cluster->peers).text))
        id = json_string_value(json_array_get(ids, (turn + 1) % json_array_size(ids)));
    if (!id || json_array_size(ids) == 1)
        return SHORE_OK;

    shore_status status = canvass_one(cluster, id, json_pack("{s:s}", "ask", "pulse"), until, &pulse);
    if (status != SHORE_OK || json_integer_value(json_object_get(pulse, "digest")) == peers_digest(cluster->peers))
        return status;
    status = canvass_one(cluster, id, meeting(cluster), until, &answer);
    return status == SHORE_OK ? peers_merge(cluster->peers, json_object_get(answer, "peers")) : status;
}

shore_status membership_probe(struct cluster *cluster, double until)
{
    json_auto_t *answers = NULL;

    return canvass_all(cluster, json_pack("{s:s}", "ask", "pulse"), until, NULL, &answers);
}

static shore_status strike(struct cluster *cluster, const char *id, const char *how)
{
    json_auto_t *answers = NULL;

    shore_status status = peers_strike(cluster->peers, id, how);
    return status == SHORE_OK ? membership_spread(cluster, seconds_from_now(cluster, NEWS_PATIENCE), &answers) : status;
}

shore_status membership_forget(struct cluster *cluster, const char *name)
{
    shore_identity id;

    shore_status status = peers_resolve(cluster->peers, name, &id);
    if (status != SHORE_OK)
        return status;

    if (same_text(id.text, peers_self(cluster->peers).text) ||
        canvass_one(cluster, id.text, json_pack("{s:s}", "ask", "pulse"), seconds_from_now(cluster, NEWS_PATIENCE),
                    NULL) == SHORE_OK)
        return cluster->host->fail(SHORE_BUSY, "the peer %s answers; use `shore peers leave` on it, or stop it first",
                                   canvass_name(cluster, id.text).text);
    return strike(cluster, id.text, "forgotten");
}

void membership_resign(struct cluster *cluster, bool for_good)
{
    shore_status status = strike(cluster, peers_self(cluster->peers).text, "left");

    if (status == SHORE_OK)
        status = peers_erase(cluster->peers, for_good);
    if (status != SHORE_OK)
        cluster->host->log(cluster->host, SHORE_LOG_WARNING, "leaving the cluster: %s", cluster->host->error());
}

/* Whatever was held before the phase changed has been made by now, or is still held. */
static bool is_empty(struct cluster *cluster)
{
    json_auto_t *doids = json_array();
    json_auto_t *snapshots = NULL;

    return !holds_have(cluster->holds, NULL) && local_list(cluster, TRANSIT, doids) == SHORE_OK &&
           local_list_units(cluster, doids) == SHORE_OK && json_array_size(doids) == 0 &&
           local_list_snapshots(cluster, &snapshots) == SHORE_OK && json_array_size(snapshots) == 0;
}

/* One member must stay, for those that have left to come back to. */
static bool is_anchor(struct cluster *cluster)
{
    json_auto_t *ids = peers_by_seniority(cluster->peers);

    return json_array_size(ids) != 1 &&
           same_text(json_string_value(json_array_get(ids, 0)), peers_self(cluster->peers).text);
}

void membership_leave(struct cluster *cluster)
{
    enum phase phase = peers_phase(cluster->peers);
    bool asked = phase == PHASE_LEAVING;

    if (!peers_are_recorded(cluster->peers) || phase == PHASE_OUTCAST ||
        (!asked && (cluster->permanent || is_anchor(cluster))))
        return;

    peers_set_phase(cluster->peers, PHASE_LEAVING);
    if (is_empty(cluster))
        membership_resign(cluster, asked);
}
