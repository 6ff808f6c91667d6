/* Finds the owner of a unit, or makes this daemon that. */
#include "ownership.h"

#include <xxhash.h>

#include "canvass.h"
#include "client/remote/locations.h"
#include "forwarding.h"
#include "local.h"
#include "peers.h"

static _Atomic double *arrival_of(struct cluster *cluster, const char *unit)
{
    return &cluster->arrivals[XXH3_64bits(unit, strlen(unit)) % ARRIVAL_SLOTS];
}

void ownership_note_arrival(struct cluster *cluster, const char *unit)
{
    *arrival_of(cluster, unit) = cluster->host->now();
}

double ownership_tenure(struct cluster *cluster, const char *unit)
{
    return cluster->host->now() - *arrival_of(cluster, unit);
}

/* The record is written before the unit goes, and so is looked at after it. */
static shore_status tell(struct cluster *cluster, const char *unit, const char *snapshot, enum verdict verdict,
                         json_t *answer)
{
    json_auto_t *partition = NULL;
    bool found = false;

    shore_status status = local_find(cluster, unit, snapshot, &found, &partition);
    if (status != SHORE_OK)
        return status;
    if (found || verdict == VERDICT_OWNED)
        return add_keys(cluster, answer,
                        json_pack("{s:b, s:O*, s:f}", "have", true, "partition", partition, "since",
                                  ownership_tenure(cluster, unit)));
    if (verdict == VERDICT_UNDECIDED)
        return add_keys(cluster, answer, json_pack("{s:b}", "undecided", true));
    return snapshot ? SHORE_OK : forwarding_tell(cluster, unit, answer);
}

shore_status ownership_answer(struct cluster *cluster, json_t *question, json_t *answer)
{
    const char *unit = text_of(question, "doid");
    bool prevails = strcmp(text_of(question, "from"), peers_self(cluster->peers).text) < 0;

    if (!unit)
        return cluster->host->fail(SHORE_INVALID, "a doid is needed");
    enum verdict verdict = flag_of(question, "claim") ? holds_contest(cluster->holds, unit, prevails) : VERDICT_FREE;
    return tell(cluster, unit, text_of(question, "as_of"), verdict, answer);
}

struct search {
    struct cluster *cluster;
    const struct inquiry *inquiry;
    bool claim;
    bool among_peers; /* this daemon does not count */
    struct whereabouts *whereabouts;
    uint64_t moves;           /* a digest of those that the last round has heard of */
    shore_identity undecided; /* a daemon that is creating or receiving the unit */
};

static void weigh(struct search *search, const char *id, json_t *answer)
{
    struct whereabouts *whereabouts = search->whereabouts;
    const char *moved = text_of(answer, "moved");

    if (moved)
        search->moves += XXH3_64bits(moved, strlen(moved));
    if (flag_of(answer, "undecided"))
        snprintf(search->undecided.text, sizeof search->undecided.text, "%s",
                 text_of(answer, "to") ? text_of(answer, "to") : id);
    if (!flag_of(answer, "have") || whereabouts->here || *whereabouts->owner.text)
        return;

    whereabouts->here = !*id;
    snprintf(whereabouts->owner.text, sizeof whereabouts->owner.text, "%s", id);
    whereabouts->partition = json_incref(json_object_get(answer, "partition"));
    whereabouts->since = json_number_value(json_object_get(answer, "since"));
}

static bool is_found(const struct whereabouts *whereabouts)
{
    return whereabouts->here || *whereabouts->owner.text;
}

static shore_status ask_round(struct search *search, double until)
{
    struct cluster *cluster = search->cluster;
    const struct inquiry *inquiry = search->inquiry;
    json_auto_t *answers = NULL;
    json_auto_t *own = json_object();
    const char *id;
    json_t *answer;

    search->moves = 0;
    search->undecided = (shore_identity){""};
    json_t *question = json_pack("{s:s, s:s, s:b}", "ask", "find", "doid", inquiry->unit, "claim", search->claim);
    shore_status status =
        canvass_all(cluster, shore_json_with(question, "as_of", inquiry->snapshot), until, "have", &answers);
    if (status == SHORE_OK && !search->among_peers)
        status = tell(cluster, inquiry->unit, inquiry->snapshot, VERDICT_FREE, own);
    if (status != SHORE_OK)
        return status;

    weigh(search, "", own);
    json_object_foreach(answers, id, answer)
        weigh(search, id, answer);
    if (is_found(search->whereabouts) || canvass_require(cluster, answers) == SHORE_OK)
        return SHORE_OK;
    return cluster->host->fail(SHORE_UNREACHABLE,
                               search->claim ? "to be created, the object needs a grant from every peer, but %s"
                                             : "no other daemon has the object, and %s",
                               cluster->host->error());
}

/* Answers come at different times, so a unit that moves can be missed at both ends. It is absent only if the round
 * before had heard of the same moves, which were then over before this one began. */
static shore_status search_peers(struct search *search)
{
    struct cluster *cluster = search->cluster;
    struct hold *hold = search->whereabouts->hold;
    double until = canvass_deadline(cluster, search->inquiry->until);

    for (;;) {
        uint64_t earlier_moves = search->moves;

        if (hold)
            hold_claim(hold);
        shore_status status = ask_round(search, until);
        if (status != SHORE_OK || is_found(search->whereabouts))
            return status;

        bool absent = !*search->undecided.text && search->moves == earlier_moves;
        if (absent && (!hold || hold_win(hold))) {
            search->whereabouts->here = hold;
            return SHORE_OK;
        }
        if ((absent || *search->undecided.text) && !pause_until(cluster, until))
            return cluster->host->fail(SHORE_UNREACHABLE,
                                       "the peer %s has not finished creating or receiving the object",
                                       canvass_name(cluster, search->undecided.text).text);
    }
}

static bool recall(struct cluster *cluster, const struct inquiry *inquiry, struct whereabouts *whereabouts)
{
    shore_identity cached = locations_find(cluster->locations, inquiry->unit, inquiry->snapshot);
    json_auto_t *entry = inquiry->afresh ? NULL : peers_find(cluster->peers, cached.text);

    if (entry)
        whereabouts->owner = cached;
    return entry;
}

static shore_status look_here(struct cluster *cluster, const struct inquiry *inquiry, struct whereabouts *whereabouts)
{
    shore_status status = inquiry->intent == INTENT_READ
                              ? SHORE_OK
                              : hold_take(cluster->holds, inquiry->unit, inquiry->until, &whereabouts->hold);
    if (status == SHORE_OK)
        status = local_find(cluster, inquiry->unit, inquiry->snapshot, &whereabouts->here, &whereabouts->partition);
    if (status != SHORE_OK)
        return status;

    whereabouts->since = ownership_tenure(cluster, inquiry->unit);
    if (whereabouts->hold && whereabouts->here)
        hold_settle(whereabouts->hold);
    else if (whereabouts->hold)
        whereabouts->here = hold_is_settled(whereabouts->hold);
    return SHORE_OK;
}

static shore_status look_elsewhere(struct cluster *cluster, const struct inquiry *inquiry,
                                   struct whereabouts *whereabouts)
{
    bool leaving = peers_phase(cluster->peers) != PHASE_SERVING;
    struct search search = {cluster, inquiry, inquiry->intent == INTENT_CREATE && !leaving, false, whereabouts};

    if (!search.claim)
        hold_release(&whereabouts->hold);
    shore_status status = search_peers(&search);
    if (status != SHORE_OK)
        return status;

    locations_keep(cluster->locations, inquiry->unit, inquiry->snapshot,
                   *whereabouts->owner.text ? whereabouts->owner.text : NULL);
    if (inquiry->intent == INTENT_CREATE && !is_found(whereabouts))
        return cluster->host->fail(SHORE_BUSY, "the daemon is leaving its cluster, and creates no objects");
    return SHORE_OK;
}

shore_status ownership_find(struct cluster *cluster, const struct inquiry *inquiry, struct whereabouts *whereabouts)
{
    shore_status status = look_here(cluster, inquiry, whereabouts);

    if (status == SHORE_OK && !whereabouts->here && !inquiry->only_here && !recall(cluster, inquiry, whereabouts))
        status = look_elsewhere(cluster, inquiry, whereabouts);
    if (status != SHORE_OK || !whereabouts->here) {
        hold_release(&whereabouts->hold);
        return status;
    }
    if (inquiry->intent == INTENT_READ || (whereabouts->hold && hold_is_settled(whereabouts->hold)))
        return SHORE_OK;

    /* It has come here meanwhile. */
    whereabouts_clear(whereabouts);
    return ownership_find(cluster, inquiry, whereabouts);
}

shore_status ownership_find_rival(struct cluster *cluster, const char *unit, double until, shore_identity *owner)
{
    AUTO_WHEREABOUTS whereabouts = {0};
    struct inquiry inquiry = {unit, .until = until};

    shore_status status = search_peers(&(struct search){cluster, &inquiry, true, true, &whereabouts});
    *owner = whereabouts.owner;
    return status;
}

void whereabouts_clear(struct whereabouts *whereabouts)
{
    hold_release(&whereabouts->hold);
    json_decref(whereabouts->partition);
    *whereabouts = (struct whereabouts){0};
}
