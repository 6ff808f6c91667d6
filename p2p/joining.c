/* Makes the daemon a member of its cluster when it starts. */
#include "joining.h"

#include <math.h>
#include <signal.h>
#include <sys/param.h>

#include "canvass.h"
#include "courier.h"
#include "local.h"
#include "membership.h"
#include "ownership.h"
#include "peers.h"

/* In seconds. A member that starts again does not need its peers, and a seed is asked again and again. */
#define BRIEF_PATIENCE 1.0

/* Of a daemon that has left a cluster. That lives on, so it must not found another. */
#define NO_LOT INT64_MAX

enum {
    PATIENCES_TO_JOIN = 3,
    UNITS_PER_QUESTION = 2048
};

shore_status joining_answer_greeting(struct cluster *cluster, json_t *question, json_t *answer)
{
    enum phase phase = peers_phase(cluster->peers);

    (void)question;
    return add_keys(cluster, answer,
                    json_pack("{s:s, s:b, s:b, s:I, s:o}", "id", peers_self(cluster->peers).text, "member",
                              phase == PHASE_SERVING, "seeking", phase == PHASE_SEEKING, "lowest",
                              (json_int_t)cluster->lowest, "peers", peers_list(cluster->peers)));
}

static shore_status greet(struct cluster *cluster, json_t *seeds, const char *decisive, json_t **answers)
{
    json_auto_t *question = json_pack("{s:s}", "ask", "greet");
    json_auto_t *addresses = json_object();
    size_t index;
    json_t *url;

    json_array_foreach(seeds, index, url) {
        if (json_object_set_nocheck(addresses, json_string_value(url), url) != 0)
            return fail_memory(cluster);
    }
    struct round round = {question, addresses, false, seconds_from_now(cluster, BRIEF_PATIENCE), decisive, true};
    return courier_ask(cluster->courier, &round, answers);
}

static bool is_told_to_stop(void)
{
    sigset_t pending;

    return sigpending(&pending) == 0 && (sigismember(&pending, SIGINT) || sigismember(&pending, SIGTERM));
}

/* Daemons that start at once may all be each other's seeds. They pass on the lowest lot that they have heard of, and
 * the one whose own comes back to it founds the cluster. Sets *found to the list of a member, or to null for that. */
static shore_status hear_seeds(struct cluster *cluster, json_t *answers, json_int_t lot, json_t **found)
{
    json_int_t lowest = NO_LOT;
    bool all_seek = true;
    const char *url;
    json_t *answer;

    json_object_foreach(answers, url, answer) {
        if (flag_of(answer, "member") && !*found)
            *found = json_object_get(answer, "peers");
        if (flag_of(answer, "seeking"))
            lowest = MIN(lowest, json_integer_value(json_object_get(answer, "lowest")));
        all_seek &= flag_of(answer, "seeking");
    }
    cluster->lowest = MIN(cluster->lowest, lowest);
    if (!*found && all_seek && lowest == lot && lot != NO_LOT)
        *found = json_null();
    return *found ? SHORE_OK : canvass_require(cluster, answers);
}

static shore_status seek(struct cluster *cluster, json_t *seeds, double until)
{
    json_int_t lot = cluster->lowest;

    peers_set_phase(cluster->peers, PHASE_SEEKING);
    for (;;) {
        json_auto_t *answers = NULL;
        json_t *found = NULL;

        shore_status status = greet(cluster, seeds, "member", &answers);
        if (status == SHORE_OK)
            status = hear_seeds(cluster, answers, lot, &found);
        if (found) {
            peers_set_phase(cluster->peers, PHASE_JOINING);
            return peers_merge(cluster->peers, found);
        }
        if (status != SHORE_OK && status != SHORE_UNREACHABLE)
            return status;
        if (is_told_to_stop() || !pause_until(cluster, until))
            return status != SHORE_OK ? status : cluster->host->fail(SHORE_UNREACHABLE, "no --peer has joined it yet");
    }
}

/* Until the answers name no further daemon. Two that join at once thus hear of each other from whom they both meet. */
static shore_status introduce(struct cluster *cluster, bool to_all, double until)
{
    for (;;) {
        json_int_t digest = peers_digest(cluster->peers);
        double patience = to_all ? cluster->patience : BRIEF_PATIENCE;
        json_auto_t *answers = NULL;

        shore_status status = membership_spread(cluster, seconds_from_now(cluster, patience), &answers);
        if (status != SHORE_OK)
            return status;

        bool news = digest != peers_digest(cluster->peers);
        status = to_all ? canvass_require(cluster, answers) : SHORE_OK;
        if (status == SHORE_OK && (!news || peers_phase(cluster->peers) == PHASE_OUTCAST))
            return SHORE_OK;
        if (!news && (is_told_to_stop() || !pause_until(cluster, until)))
            return cluster->host->fail(status, "%s; if it is gone for good, use `shore peers forget`",
                                       cluster->host->error());
    }
}

shore_status joining_answer_clash(struct cluster *cluster, json_t *question, json_t *answer)
{
    json_t *suspects = json_array();
    size_t index;
    json_t *unit;

    shore_status status = add_keys(cluster, answer, json_pack("{s:o}", "suspects", suspects));
    json_array_foreach(json_object_get(question, "doids"), index, unit) {
        json_auto_t *find =
            json_pack("{s:O, s:O, s:b}", "doid", unit, "from", json_object_get(question, "from"), "claim", true);
        json_auto_t *told = json_object();

        if (status == SHORE_OK)
            status = find && told ? ownership_answer(cluster, find, told) : fail_memory(cluster);
        if (status == SHORE_OK && json_object_size(told) > 0 && json_array_append(suspects, unit) != 0)
            status = fail_memory(cluster);
    }
    return status;
}

static shore_status check_suspects(struct cluster *cluster, json_t *suspects)
{
    size_t index;
    json_t *unit;

    json_array_foreach(suspects, index, unit) {
        const char *doid = json_string_value(unit);
        shore_identity owner = {""};

        shore_status status = doid ? ownership_find_rival(cluster, doid, INFINITY, &owner) : SHORE_OK;
        if (status != SHORE_OK)
            return status;
        if (*owner.text)
            return cluster->host->fail(SHORE_EXISTS,
                                       "the peer %s has an object \"%s\" too; rename or delete the one in %s",
                                       canvass_name(cluster, owner.text).text, doid, cluster->host->store);
    }
    return SHORE_OK;
}

static shore_status check_some(struct cluster *cluster, json_t *units, size_t first)
{
    json_auto_t *some = json_array();
    json_auto_t *answers = NULL;
    const char *id;
    json_t *answer;

    for (size_t i = first; i < MIN(first + UNITS_PER_QUESTION, json_array_size(units)); i++) {
        if (json_array_append(some, json_array_get(units, i)) != 0)
            return fail_memory(cluster);
    }
    shore_status status = canvass_all(cluster, json_pack("{s:s, s:O}", "ask", "clash", "doids", some),
                                      canvass_deadline(cluster, INFINITY), NULL, &answers);
    if (status == SHORE_OK)
        status = canvass_require(cluster, answers);
    json_object_foreach(answers, id, answer) {
        if (status == SHORE_OK)
            status = check_suspects(cluster, json_object_get(answer, "suspects"));
    }
    return status;
}

static shore_status check_units(struct cluster *cluster)
{
    json_auto_t *units = json_array();

    shore_status status = local_list_units(cluster, units);
    for (size_t first = 0; status == SHORE_OK && first < json_array_size(units); first += UNITS_PER_QUESTION)
        status = check_some(cluster, units, first);
    return status;
}

/* Adds those of the entries that are not gone. */
static int add_urls(json_t *urls, json_t *entries)
{
    int failed = 0;
    const char *id;
    json_t *entry;

    json_object_foreach(entries, id, entry)
        failed |= !json_object_get(entry, "gone") && json_array_append(urls, json_object_get(entry, "url"));
    return failed;
}

/* A copy of a store has its id. So whoever is at the URLs that the peers have for that id must be this daemon. */
static shore_status refuse_twin(struct cluster *cluster, json_t *greetings)
{
    shore_identity self = peers_self(cluster->peers);
    json_auto_t *urls = json_array();
    json_auto_t *answers = NULL;
    const char *url;
    json_t *answer;

    json_object_foreach(greetings, url, answer) {
        json_t *listed = json_object_get(json_object_get(json_object_get(answer, "peers"), self.text), "url");
        if (listed && !same_text(json_string_value(listed), cluster->node->clients.url) &&
            json_array_append(urls, listed) != 0)
            return fail_memory(cluster);
    }

    shore_status status = greet(cluster, urls, NULL, &answers);
    json_object_foreach(answers, url, answer) {
        if (flag_of(answer, "member") && same_text(text_of(answer, "id"), self.text))
            return cluster->host->fail(SHORE_EXISTS,
                                       "the peer %s has the same id, since one store is a copy of the other", url);
    }
    return status;
}

/* Its peers may all have new URLs, of which the seeds know. */
static shore_status come_back(struct cluster *cluster, json_t *seeds, double until)
{
    json_auto_t *known = peers_list(cluster->peers);
    json_auto_t *urls = shore_json_copy(seeds);
    json_auto_t *answers = NULL;
    const char *url;
    json_t *answer;

    shore_status status = add_urls(urls, known) ? fail_memory(cluster) : greet(cluster, urls, NULL, &answers);
    if (status == SHORE_OK)
        status = refuse_twin(cluster, answers);
    json_object_foreach(answers, url, answer) {
        json_t *list = json_object_get(answer, "peers");
        if (status == SHORE_OK && json_object_get(list, peers_self(cluster->peers).text))
            status = peers_merge(cluster->peers, list);
        else if (status == SHORE_OK && flag_of(answer, "member"))
            cluster->host->log(cluster->host, SHORE_LOG_WARNING, "%s is passed over: it is in another cluster", url);
    }
    return status == SHORE_OK ? introduce(cluster, false, until) : status;
}

static shore_status enrol(struct cluster *cluster, json_t *seeds, double until)
{
    bool lonely = membership_is_alone(cluster);
    bool known = peers_are_settled(cluster->peers) && !lonely;

    shore_status status = lonely ? SHORE_OK : come_back(cluster, seeds, until);
    if (status == SHORE_OK && peers_phase(cluster->peers) == PHASE_OUTCAST) {
        known = false;
        status = peers_renew(cluster->peers);
    }
    if (status == SHORE_OK && lonely && json_array_size(seeds) > 0)
        status = seek(cluster, seeds, until);
    if (status != SHORE_OK || known || membership_is_alone(cluster))
        return status;

    status = introduce(cluster, true, until);
    if (status == SHORE_OK)
        status = check_units(cluster);
    if (status == SHORE_OK)
        return peers_settle(cluster->peers);

    SHORE_AUTO_FREE char *cause = strdup(cluster->host->error());
    membership_resign(cluster, json_object_size(peers_former(cluster->peers)) == 0);
    return cluster->host->fail(status, "%s", cause ? cause : "out of memory");
}

shore_status joining_run(struct cluster *cluster, json_t *given)
{
    json_t *former = peers_former(cluster->peers);
    json_auto_t *seeds = json_array();

    int failed = json_array_size(given) > 0 ? json_array_extend(seeds, given) : add_urls(seeds, former);
    if (json_object_size(former) > 0)
        cluster->lowest = NO_LOT;
    shore_status status = failed || !seeds
                              ? fail_memory(cluster)
                              : enrol(cluster, seeds, seconds_from_now(cluster, PATIENCES_TO_JOIN * cluster->patience));

    peers_set_phase(cluster->peers, status == SHORE_OK ? PHASE_SERVING : PHASE_OUTCAST);
    if (status == SHORE_OK)
        return SHORE_OK;
    return cluster->host->fail(status, "cannot join the cluster%s: %s",
                               json_object_size(former) > 0 ? " that the store was in" : "", cluster->host->error());
}
