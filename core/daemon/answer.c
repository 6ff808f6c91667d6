/* Sends a client messages about its request. */
#include "answer.h"

#include "../error.h"

shore_status answer_send(struct daemon *daemon, const struct letter *request, json_t *header, json_t *text,
                         shore_bytes attachment)
{
    SHORE_AUTO_FREE char *dumped = text ? shore_json_text(text, JSON_COMPACT) : NULL;
    struct envelope envelope;

    shore_status status = text && !dumped ? fail_memory() : wire_seal(&envelope, header, dumped, attachment);
    if (status != SHORE_OK)
        return status;
    if (daemon->networks.message.send(daemon_network(daemon), &request->message.peer, envelope.parts,
                                      SHORE_COUNT(envelope.parts)))
        return SHORE_OK;
    return fail(SHORE_TIMEOUT, "the client is gone, or does not read its messages");
}

void answer_briefly(struct daemon *daemon, const struct letter *request, const char *type)
{
    json_auto_t *header = wire_header(type, request->id);

    answer_send(daemon, request, header, NULL, (shore_bytes){0});
}

json_t *answer_header(const struct letter *request, shore_status status)
{
    json_auto_t *header = wire_header("reply", request->id);

    return wire_set_count(header, "status", status) == 0 ? json_incref(header) : NULL;
}

void answer_refusal(struct daemon *daemon, const struct letter *request, shore_status status)
{
    json_auto_t *header = answer_header(request, status);
    json_auto_t *text = json_pack("{s:o}", "error", error_to_json(error_message()));

    daemon->host->log(daemon->host, SHORE_LOG_DEBUG, "refused a request: %s", error_message());
    answer_send(daemon, request, header, text, (shore_bytes){0});
}
