/* Asks the daemons on the list. */
#include "canvass.h"

#include <sys/param.h>

#include "courier.h"
#include "peers.h"

double canvass_deadline(const struct cluster *cluster, double until)
{
    double latest = seconds_from_now(cluster, cluster->patience);

    return MIN(until, latest);
}

static bool is_kind(json_t *question, const char *kind)
{
    return same_text(text_of(question, "ask"), kind);
}

/* One thread answers all that comes over the network of a launch, so what may take long goes the other way. */
static json_t *address_of(const struct cluster *cluster, json_t *entry, json_t *question)
{
    bool quick = is_kind(question, "find") || is_kind(question, "pulse");

    return json_object_get(entry, quick && courier_is_launched(cluster, text_of(entry, "post")) ? "post" : "url");
}

/* `only` is an id, or NULL for all. */
static shore_status ask(struct cluster *cluster, const char *only, struct round round, json_t **answers)
{
    shore_identity self = peers_self(cluster->peers);
    json_auto_t *list = peers_list(cluster->peers);
    json_auto_t *addresses = json_object();
    const char *id;
    json_t *entry;

    int failed = json_object_set_new(round.question, "from", json_string(self.text));
    json_object_foreach(list, id, entry) {
        if (!json_object_get(entry, "gone") && (only ? same_text(id, only) : !same_text(id, self.text)))
            failed |= json_object_set(addresses, id, address_of(cluster, entry, round.question));
    }
    if (failed)
        return fail_memory(cluster);

    round.addresses = addresses;
    round.by_id = true;
    round.impatient = is_kind(round.question, "pulse") || is_kind(round.question, "meet");
    shore_status status = courier_ask(cluster->courier, &round, answers);
    peers_note_answers(cluster->peers, *answers);
    return status;
}

shore_status canvass_all(struct cluster *cluster, json_t *question, double until, const char *decisive,
                         json_t **answers)
{
    json_auto_t *owned = question;

    return ask(cluster, NULL, (struct round){owned, .until = until, .decisive = decisive}, answers);
}

shore_status canvass_with_self(struct cluster *cluster, json_t *question, double until, answerer *own, json_t **answers)
{
    json_auto_t *owned = question;
    json_auto_t *answer = json_object();

    shore_status status = canvass_all(cluster, json_incref(owned), until, NULL, answers);
    if (status != SHORE_OK)
        return status;

    status = own(cluster, owned, answer);
    if (status != SHORE_OK)
        status = add_keys(
            cluster, answer,
            json_pack("{s:i, s:o}", "failure", status, "error", cluster->host->text_to_json(cluster->host->error())));
    return status == SHORE_OK ? add_keys(cluster, *answers, json_pack("{s:O}", peers_self(cluster->peers).text, answer))
                              : status;
}

shore_status canvass_one(struct cluster *cluster, const char *id, json_t *question, double until, json_t **answer)
{
    json_auto_t *owned = question;
    json_auto_t *answers = NULL;

    shore_status status = ask(cluster, id, (struct round){owned, .until = until}, &answers);
    if (status == SHORE_OK && json_object_size(answers) == 0)
        return cluster->host->fail(SHORE_UNREACHABLE, "the peer %s is no longer in the cluster",
                                   canvass_name(cluster, id).text);
    if (answer)
        *answer = json_incref(json_object_get(answers, id));
    return status == SHORE_OK ? canvass_require(cluster, answers) : status;
}

shore_status canvass_require(struct cluster *cluster, json_t *answers)
{
    const char *id;
    json_t *answer;

    json_object_foreach(answers, id, answer) {
        shore_status status = (shore_status)json_integer_value(json_object_get(answer, "failure"));
        if (status != SHORE_OK)
            return cluster->host->fail(status, "the peer %s %s: %s", canvass_name(cluster, id).text,
                                       status == SHORE_UNREACHABLE ? "cannot be reached" : "refuses",
                                       text_of(answer, "error"));
    }
    return SHORE_OK;
}

peer_name canvass_name(struct cluster *cluster, const char *id)
{
    json_auto_t *list = peers_list(cluster->peers);
    const char *url = text_of(json_object_get(list, id), "url");
    peer_name name;

    snprintf(name.text, sizeof name.text, "%s", url ? url : id);
    return name;
}
