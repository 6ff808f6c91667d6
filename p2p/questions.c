/* Answers the peers. */
#include "questions.h"

#include "arrivals.h"
#include "everywhere.h"
#include "fragments.h"
#include "joining.h"
#include "membership.h"
#include "message.h"
#include "peers.h"

/* In seconds. */
#define IDLE_PERIOD 1.0

static const struct {
    const char *name;
    answerer *answer;
    bool for_strangers; /* that are not on the list */
} kinds[] = {
    {"find", ownership_answer},
    {"pulse", membership_answer_pulse, true},
    {"greet", joining_answer_greeting, true},
    {"meet", membership_answer_meeting, true},
    {"clash", joining_answer_clash},
    {"take", arrivals_answer_take},
    {"fate", arrivals_answer_fate},
    {"task", everywhere_answer},
    {"snapshot", everywhere_answer_name},
    {"fragments", fragments_answer},
};

shore_status questions_answer(void *instance, json_t *header, json_t *question, json_t *answer)
{
    struct cluster *cluster = instance;
    const char *to = text_of(header, "to");
    json_auto_t *asker = peers_find(cluster->peers, text_of(question, "from"));

    if (to && !same_text(to, peers_self(cluster->peers).text))
        return cluster->host->fail(SHORE_UNREACHABLE, "a daemon with another store listens there now");
    for (size_t i = 0; i < SHORE_COUNT(kinds); i++) {
        if (!same_text(kinds[i].name, text_of(question, "ask")))
            continue;
        if (!asker && !kinds[i].for_strangers)
            return cluster->host->fail(SHORE_UNREACHABLE, "it does not have this daemon on its list");
        return kinds[i].answer(cluster, question, answer);
    }
    return cluster->host->fail(SHORE_UNSUPPORTED, "the daemon does not know this question");
}

static void reply(struct cluster *cluster, const shore_message *message, json_t *header)
{
    const shore_messenger *launch = &cluster->node->launch;
    json_auto_t *question = message_read_text(message, header);
    json_auto_t *answer = json_object();

    shore_status status = questions_answer(cluster, header, question, answer);
    if (status != SHORE_OK)
        json_object_set_new(answer, "error", cluster->host->text_to_json(cluster->host->error()));

    SHORE_AUTO_FREE char *text = shore_json_text(answer, JSON_COMPACT);
    json_auto_t *own_header =
        text ? message_new_header("reply", json_integer_value(json_object_get(header, "id")), strlen(text), NULL)
             : NULL;
    SHORE_AUTO_FREE char *dumped = json_object_set_new(own_header, "status", json_integer(status)) == 0
                                       ? shore_json_text(own_header, JSON_COMPACT)
                                       : NULL;
    if (text && dumped)
        launch->network->send(launch->instance, &message->peer,
                              (shore_bytes[]){{dumped, strlen(dumped)}, {text, strlen(text)}}, 2);
}

/* That network loses nothing, so pings need no answer. */
void *questions_serve_launch(void *instance)
{
    struct cluster *cluster = instance;
    const shore_messenger *launch = &cluster->node->launch;
    shore_message message;

    while (!cluster->closing) {
        if (!launch->network->receive(launch->instance, &message)) {
            launch->network->await(launch->instance, IDLE_PERIOD);
            continue;
        }

        json_auto_t *header = message_read_header(&message);
        if (same_text(text_of(header, "type"), "question"))
            reply(cluster, &message, header);
        launch->network->discard(&message);
    }
    return NULL;
}
