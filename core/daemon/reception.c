/* Receives messages, and files each where it belongs. */
#include "reception.h"

#include "../error.h"
#include "answer.h"
#include "rights.h"
#include "scheduler.h"

static void admit(struct daemon *daemon, struct letter *letter)
{
    json_t *named = json_object_get(letter->header, "session");
    struct session *session = NULL;

    if (named && !(session = session_join(daemon, &letter->message, (uint64_t)json_integer_value(named)))) {
        answer_briefly(daemon, letter, "no_session");
        return;
    }

    struct exchange *exchange = exchange_new(daemon, letter);
    if (!exchange) {
        answer_briefly(daemon, letter, "busy");
        session_leave(daemon, session, false);
        return;
    }
    exchange->session = session;
    if (!scheduler_admit(exchange)) {
        answer_briefly(daemon, &exchange->request, "busy");
        exchange_destroy(exchange);
    }
}

static void cancel(struct daemon *daemon, struct letter *letter)
{
    scheduler_cancel(daemon, letter);
}

static void ping(struct daemon *daemon, struct letter *letter)
{
    answer_briefly(daemon, letter, scheduler_state(daemon, letter));
}

static const struct {
    const char *type;
    void (*file)(struct daemon *daemon, struct letter *letter);
} desks[] = {
    {"task", admit},    {"piece", scheduler_deliver}, {"taken", scheduler_deliver},
    {"ping", ping},     {"cancel", cancel},           {"hello", admit},
    {"goodbye", admit}, {"question", admit},          {"proceed", scheduler_deliver},
};

static shore_status sort(struct daemon *daemon, struct letter *letter)
{
    if (letter->size > daemon->tasks.size / 2)
        return fail(SHORE_TOO_LARGE, "the request is too large for the daemon; raise \"daemon.memory\"");
    if (json_object_get(letter->header, "via")) {
        routing_relay(daemon, letter);
        return SHORE_OK;
    }

    shore_status status = rights_unmask(daemon, letter);
    for (size_t i = 0; status == SHORE_OK && i < SHORE_COUNT(desks); i++) {
        if (letter_is(letter, desks[i].type)) {
            desks[i].file(daemon, letter);
            return SHORE_OK;
        }
    }
    return status == SHORE_OK ? fail(SHORE_UNSUPPORTED, "there is no message of the type \"%s\"", letter->type)
                              : status;
}

bool reception_serve(struct daemon *daemon)
{
    AUTO_LETTER letter = {&daemon->networks.message};
    SHORE_LOCKED(&daemon->reception);

    if (!letter.network->receive(daemon_network(daemon), &letter.message))
        return false;

    shore_status status = letter_open(&letter);
    if (status == SHORE_OK)
        status = sort(daemon, &letter);
    if (status != SHORE_OK)
        answer_refusal(daemon, &letter, status);
    return true;
}
