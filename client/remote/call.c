/* Sends a task until the daemon has answered it. A change carries a receipt, so it is made once however often it is
 * sent. */
#include "call.h"

#include <inttypes.h>
#include <sys/param.h>

#include "attempt.h"
#include "core/clock.h"
#include "core/error.h"
#include "core/options.h"
#include "inquest.h"

/* Seconds for which a peer may be silent before the other way to it is tried, and the share of the timeout. */
#define DETOUR_AFTER 1.0
#define DETOUR_SHARE 0.25

struct call {
    struct remote *remote;
    struct node *node;
    struct job *job;
    const char *route;
    struct upload upload; /* it has no cells unless the task is a put with some */
    struct conversation conversation;
    json_t *dictionary; /* as it is sent */
    bool changes;
    bool durable;
    bool syncs;     /* all that the handle has changed */
    double sent_at; /* when it was first sent; 0 until then */
    bool lost;      /* an attempt, or its reply */
};

static int add_runs(json_t *dictionary, const struct job *job)
{
    json_t *list = json_array();

    int failed = json_object_set_new_nocheck(dictionary, "runs", list);
    for (size_t i = 0; !failed && i < job->run_count; i++)
        failed = json_array_append_new(
            list, json_pack("[I, I]", (json_int_t)job->runs[i].row, (json_int_t)job->runs[i].rows));
    return failed;
}

/* Parsed, a list takes ten times as much of the daemon's memory as a string. A malformed one is the daemon's to refuse.
 */
static int pack_ranges(json_t *dictionary, json_t *list)
{
    SHORE_AUTO_FREE char *text = malloc(json_array_size(list) * sizeof " 9223372036854775807 9223372036854775807");
    size_t length = 0;
    size_t index;
    json_t *pair;

    if (!text)
        return -1;
    json_array_foreach(list, index, pair) {
        shore_run range;
        if (!shore_run_from_json(pair, &range))
            return 0;
        length += (size_t)sprintf(text + length, "%s%" PRIu64 " %" PRIu64, index ? " " : "", range.row, range.rows);
    }
    return json_object_set_new_nocheck(dictionary, "ranges", json_stringn_nocheck(text, length));
}

static int add_receipt(json_t *dictionary, struct line *line)
{
    return json_object_set_new_nocheck(dictionary, "request_id", json_string_nocheck(line->request_id)) ||
           wire_set_count(dictionary, "request_serial", ++line->serial);
}

static shore_status write_dictionary(struct call *call)
{
    const struct job *job = call->job;
    json_t *ranges = json_object_get(job->dictionary, "ranges");

    call->dictionary = shore_json_copy(job->dictionary);
    int failed = !call->dictionary || (job->runs && add_runs(call->dictionary, job));
    if (!failed && call->route)
        failed = json_object_set_new_nocheck(call->dictionary, "route", json_string_nocheck(call->route));
    if (!failed && json_array_size(ranges) > 0)
        failed = pack_ranges(call->dictionary, ranges);
    if (!failed && call->changes && !json_object_get(call->dictionary, "request_id"))
        failed = add_receipt(call->dictionary, call->conversation.line);
    return failed ? fail_memory() : SHORE_OK;
}

static void classify(struct call *call, const char *operation)
{
    static const char *const syncing[] = {"flush", "copy", "move", "snapshot"};
    const struct admission *admission = call->remote->home.admission;

    call->changes = options_apply(admission->options, "request_id", operation);
    call->durable = options_say(call->job->dictionary, "ack", "durable");
    for (size_t i = 0; call->durable && i < SHORE_COUNT(syncing); i++)
        call->syncs |= strcmp(operation, syncing[i]) == 0;
}

static shore_status prepare(struct call *call)
{
    struct job *job = call->job;
    const char *operation = json_string_value(json_object_get(job->dictionary, "operation"));
    double wait = 0;

    classify(call, operation);
    shore_status status = options_seconds(job->dictionary, "wait", &wait);
    call->conversation.wait_until = wait > 0 ? clock_now() + wait : 0;

    if (status == SHORE_OK && job->cells)
        status = strcmp(operation, "put") == 0 ? upload_prepare(&call->upload, job->cells, job->dictionary)
                                               : freshness_begin(&call->remote->freshness, job);
    return status == SHORE_OK ? write_dictionary(call) : status;
}

/* What is put into a new session's drafts must not pass for the whole. */
static shore_status note_draft(struct admission *admission)
{
    for (const struct admission *lost = admission->earlier; lost; lost = lost->earlier) {
        if (lost->drafted)
            return fail(SHORE_IO, "the daemon has restarted or lost the connection, and with it this handle's drafts; "
                                  "open the store again");
    }
    admission->drafted = true;
    return SHORE_OK;
}

static shore_status try_once(struct call *call, struct admission *admission, struct letter *last)
{
    SHORE_AUTO_FREE char *text = shore_json_text(call->dictionary, JSON_COMPACT);
    shore_status status = text ? SHORE_OK : fail_memory();
    bool taken = false;

    if (status == SHORE_OK && json_is_true(json_object_get(call->dictionary, "draft")))
        status = note_draft(admission);
    if (status == SHORE_OK && call->syncs)
        status = admission_take_unsynced(admission, &taken);
    if (status != SHORE_OK)
        return status;

    if (call->sent_at == 0)
        call->sent_at = clock_now();
    status =
        attempt_run(&call->conversation, admission, call->job, call->upload.cells ? &call->upload : NULL, text, last);
    bool done = status == SHORE_OK && letter_is(last, "reply");
    if (done ? call->changes && !call->durable : taken)
        admission->unsynced = true;
    return status;
}

/* Several threads may do this at once, so that none waits for another. The first to finish decides. */
static shore_status renew(struct call *call, struct admission *lost)
{
    struct remote *remote = call->remote;
    struct admission *fresh;

    if (call->node->admission != lost)
        return SHORE_OK;
    shore_status status = admission_request(&call->conversation, &remote->networks, remote->defaults, &fresh);
    if (status != SHORE_OK)
        return status;

    fresh->earlier = lost;
    if (!atomic_compare_exchange_strong(&call->node->admission, &lost, fresh)) {
        fresh->earlier = NULL;
        admission_destroy(fresh);
        return SHORE_OK;
    }
    remote->link.renewals += lost != NULL;
    for (; lost; lost = lost->earlier)
        region_trim(&lost->region);
    return SHORE_OK;
}

static shore_status recover(struct call *call, struct admission *admission, struct letter *setback)
{
    bool forgotten = letter_is(setback, "no_session");
    double wait_until = call->conversation.wait_until;

    /* An early put does not compete with the one before it for a busy daemon. */
    shore_status status = shore_await_turn(call->job->turn);
    if (status == SHORE_OK)
        status = conversation_recover(&call->conversation, setback);
    if (status == SHORE_OK && forgotten) {
        letter_close(setback);
        status = renew(call, admission);
    }
    if (status == SHORE_OK && wait_until > 0 &&
        json_object_set_new(call->dictionary, "wait", json_real(MAX(wait_until - clock_now(), 0))) != 0)
        return fail_memory();
    return status;
}

/* When both ways to a peer have been silent, the home may know why. */
static shore_status detour(struct call *call)
{
    struct conversation *conversation = &call->conversation;
    struct line *line = conversation->line;
    shore_status status = SHORE_OK;

    call->lost |= call->sent_at > 0;
    line_hang_up(line);
    node_change_way(call->node, line);
    if (line->way.via)
        status = inquest_hold(call->remote, call->node, call->dictionary, call->changes ? call->sent_at : 0,
                              MIN(conversation->detour_after, MAX(conversation->deadline - clock_now(), 0)));
    return status == SHORE_OK ? node_connect(call->remote, call->node, line) : status;
}

static shore_status try_and_recover(struct call *call, struct letter *last)
{
    struct admission *admission = call->node->admission;
    bool held = !shore_turn_has_come(call->job->turn);

    shore_status status = admission ? try_once(call, admission, last) : renew(call, NULL);
    call->lost |= letter_is(last, "unknown");

    /* The daemon gives up a held put whose client is suspended for long. */
    if (held && call->job->turn->come && status == SHORE_TIMEOUT && letter_is(last, "reply")) {
        job_reset(call->job);
        letter_close(last);
        return SHORE_OK;
    }
    if (admission && letter_is(last, "reply")) {
        freshness_adopt(call->job, last->header, admission->memory.terms.counters);
        return status;
    }
    if (status == SHORE_OK && admission)
        status = recover(call, admission, last);
    if (status != SHORE_UNREACHABLE || node_is_home(call->node))
        return status;

    letter_close(last);
    return detour(call);
}

static shore_status persist(struct call *call)
{
    AUTO_LETTER last = {0};
    shore_status status = SHORE_OK;

    while (status == SHORE_OK && !letter_is(&last, "reply"))
        status = try_and_recover(call, &last);

    bool silent = status == SHORE_TIMEOUT && !letter_is(&last, "reply");
    conversation_end(&call->conversation, last.type != NULL);
    if (call->changes)
        freshness_count(&call->remote->freshness, call->dictionary);
    if (silent && !node_is_home(call->node))
        status = fail(SHORE_UNREACHABLE, "the daemon at %s, which has the object, cannot be reached: %s",
                      call->node->url, error_message());
    if (call->changes && status != SHORE_OK && (call->lost || (silent && call->sent_at > 0)))
        return fail(status, "%s; the change may or may not have been made", error_message());
    return status;
}

shore_status call_run(struct remote *remote, struct node *node, struct job *job, const char *route)
{
    struct call call = {remote, node, job, route};
    struct line *line = NULL;

    shore_status status = options_adopt_timeout(job->dictionary);
    if (status == SHORE_OK)
        status = node_take_line(remote, node, &line);
    if (status == SHORE_OK) {
        call.conversation = conversation_new(line);
        call.conversation.detour_after =
            node_is_home(node) ? 0 : MIN(DETOUR_AFTER, DETOUR_SHARE * call.conversation.patience);
        status = prepare(&call);
    }
    if (status == SHORE_OK)
        status = persist(&call);

    lines_give(&node->lines, line);
    json_decref(call.dictionary);
    return status;
}
