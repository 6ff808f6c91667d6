/* The requests that begin and end a session. */
#include "greeting.h"

#include "../error.h"
#include "answer.h"
#include "dictionary.h"
#include "rights.h"

/* The daemon's own user could read its key anyway, and with it reaches the peers directly. */
static json_t *pass_for(const struct daemon *daemon, const shore_message *hello)
{
    const shore_key_pair *keys = daemon->routing.node.keys;

    if (!keys || hello->proof != SHORE_PROOF_OWNER)
        return NULL;
    return json_pack("{s:s, s:s}", "public", keys->public_key.text, "secret", keys->secret_key.text);
}

static shore_status welcome(struct exchange *exchange)
{
    struct daemon *daemon = exchange->daemon;
    struct workflows *workflows = &daemon->engine->workflows;
    const struct letter *request = &exchange->request;
    json_auto_t *text = NULL;
    json_auto_t *answers = json_object();

    shore_status status = rights_find(daemon, request, &exchange->client.rights);
    if (status == SHORE_OK)
        status = dictionary_parse(exchange, &text);
    if (status == SHORE_OK)
        status = workflows_check_options(workflows, json_object_get(text, "defaults"));
    if (status == SHORE_OK)
        status = session_begin(daemon, &request->message, text, answers, &exchange->session);
    if (status != SHORE_OK)
        return status;

    json_auto_t *header = answer_header(request, SHORE_OK);
    json_auto_t *reply =
        json_pack("{s:I, s:s, s:s, s:b, s:O, s:o, s:s, s:o*}", "session", (json_int_t)exchange->session->token,
                  "version", SHORE_VERSION, "boot", daemon->host->boot, "huge_pages", exchange->session->huge_pages,
                  "data", answers, "options", workflows_list_options(workflows), "node",
                  daemon->routing.router.identity(daemon->routing.instance.state).text, "pass",
                  pass_for(daemon, &request->message));
    return reply ? answer_send(daemon, request, header, reply, (shore_bytes){0}) : fail_memory();
}

void greeting_hello(struct exchange *exchange)
{
    shore_status status = exchange->session ? fail(SHORE_INVALID, "a hello has no session") : welcome(exchange);

    if (status == SHORE_BUSY)
        answer_briefly(exchange->daemon, &exchange->request, "busy");
    else if (status != SHORE_OK)
        answer_refusal(exchange->daemon, &exchange->request, status);
}

void greeting_goodbye(struct exchange *exchange)
{
    json_auto_t *header = answer_header(&exchange->request, SHORE_OK);

    session_leave(exchange->daemon, exchange->session, true);
    exchange->session = NULL;
    answer_send(exchange->daemon, &exchange->request, header, NULL, (shore_bytes){0});
}
