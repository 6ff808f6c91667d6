/* Asks a handle's home whether a silent peer is still the one to wait for. */
#include "inquest.h"

#include "call.h"
#include "core/clock.h"
#include "core/error.h"
#include "core/options.h"

/* Takes over the dictionary. */
static shore_status ask_home(struct remote *remote, json_t *dictionary, json_t **reply)
{
    json_auto_t *owned = dictionary;
    struct job job = {.dictionary = owned};
    double timeout = clock_timeout();

    shore_status status = owned ? call_run(remote, &remote->home, &job, NULL) : fail_memory();
    clock_set_timeout(timeout);
    *reply = job.reply;
    return status;
}

/* One that has left has given all that it had to its peers, durably. */
static shore_status ask_for_peer(struct remote *remote, struct node *node, double seconds)
{
    json_auto_t *reply = NULL;

    ask_home(remote,
             json_pack("{s:s, s:b, s:s, s:f}", "operation", "peers", "local", true, "peer", node->id.text, "timeout",
                       seconds),
             &reply);
    if (!json_object_get(reply, "gone"))
        return SHORE_OK;
    node->gone = true;
    return options_say(reply, "gone", "left")
               ? fail(SHORE_ELSEWHERE, "the daemon has left the cluster")
               : fail(SHORE_UNREACHABLE, "the daemon at %s was forgotten, with what it had", node->url);
}

shore_status inquest_hold(struct remote *remote, struct node *node, json_t *task, double doubtful_since, double seconds)
{
    json_t *doid = json_object_get(task, "doid");
    json_auto_t *reply = NULL;

    if (!doid)
        return ask_for_peer(remote, node, seconds);

    shore_status status =
        ask_home(remote,
                 json_pack("{s:s, s:O, s:O*, s:O*, s:O*, s:f}", "operation", "locate", "doid", doid, "as_of",
                           json_object_get(task, "as_of"), "draft", json_object_get(task, "draft"), "fragment",
                           json_object_get(task, "fragment"), "timeout", seconds),
                 &reply);
    if (status == SHORE_NOT_FOUND || status == SHORE_DAMAGED)
        return fail(SHORE_ELSEWHERE, "the object is gone");
    if (status != SHORE_OK || options_say(reply, "node", node->id.text))
        return SHORE_OK;

    /* The change may have been made before the object moved, and its receipt has stayed behind. */
    double arrived = clock_now() - json_number_value(json_object_get(reply, "since"));
    if (doubtful_since > 0 && arrived > doubtful_since)
        return fail(SHORE_UNREACHABLE, "the object has just moved away from %s, which does not answer", node->url);
    return fail(SHORE_ELSEWHERE, "the object has moved");
}
