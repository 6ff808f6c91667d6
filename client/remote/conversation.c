/* The messages of one call to a daemon. */
#include "conversation.h"

#include <sys/param.h>
#include <unistd.h>

#include "core/clock.h"
#include "core/error.h"

/* In seconds. */
#define PING_PERIOD 0.25
#define FIRST_PAUSE 0.002
#define LONGEST_PAUSE 0.25
#define LONGEST_LOAN 0.1

/* A task that brings its daemon down every time must not be sent for ever. */
enum {
    MOST_LOSSES = 100
};

struct conversation conversation_new(struct line *line)
{
    double patience = MAX(clock_timeout(), WIRE_LEAST_PATIENCE);

    return (struct conversation){line, patience, clock_now() + patience, .pause = FIRST_PAUSE};
}

json_t *conversation_request(struct conversation *conversation, const char *type)
{
    conversation->line->requests++;
    conversation->begun_deadline = conversation->deadline;
    conversation->heard_at = clock_now();
    return conversation_header(conversation, type);
}

json_t *conversation_header(const struct conversation *conversation, const char *type)
{
    const struct line *line = conversation->line;
    json_auto_t *header = wire_header(type, line->requests);

    return !line->way.via || json_object_set_new_nocheck(header, "via", json_string(line->way.via)) == 0
               ? json_incref(header)
               : NULL;
}

shore_status conversation_say(struct conversation *conversation, json_t *header, const char *text,
                              shore_bytes attachment, bool lend)
{
    const struct line *line = conversation->line;
    struct envelope envelope;

    shore_status status = wire_seal(&envelope, header, text, attachment);
    if (status == SHORE_OK)
        line->network->post(line->channel, envelope.parts, SHORE_COUNT(envelope.parts), lend);
    conversation->lent |= lend;
    return status;
}

void conversation_say_briefly(struct conversation *conversation, const char *type)
{
    json_auto_t *header = conversation_header(conversation, type);

    conversation_say(conversation, header, NULL, (shore_bytes){0}, false);
}

/* `silence` is what the network made of it. */
static shore_status bear_silence(struct conversation *conversation, shore_status silence)
{
    bool absent = silence == SHORE_NOT_FOUND || silence == SHORE_BUSY;
    double now = clock_now();
    bool hopeless = !conversation->line->way.via && silence != SHORE_TIMEOUT;

    if (conversation->detour_after > 0 && now < conversation->deadline &&
        (hopeless || now >= conversation->heard_at + conversation->detour_after))
        return SHORE_UNREACHABLE;
    if (!absent && silence != SHORE_TIMEOUT)
        return silence;

    /* A daemon that is killed during the handshake hangs up too, but only once. */
    bool in_doubt = silence == SHORE_BUSY && !conversation->hung_up;
    conversation->hung_up = silence == SHORE_BUSY;
    if (absent && !in_doubt && conversation->absent_after > 0 && now >= conversation->absent_after)
        return silence == SHORE_BUSY ? SHORE_DENIED : SHORE_TIMEOUT;
    if (now >= conversation->deadline)
        return fail(SHORE_TIMEOUT, "timed out after %g s: %s", conversation->patience, error_message());
    conversation_say_briefly(conversation, "ping");
    return SHORE_OK;
}

static bool is_setback(const struct letter *letter)
{
    return letter_is(letter, "busy") || letter_is(letter, "unknown") || letter_is(letter, "no_session");
}

bool conversation_must_answer(const struct letter *letter)
{
    return letter_is(letter, "want") || letter_is(letter, "piece") || letter_is(letter, "ready");
}

static shore_status fail_overloaded(const struct conversation *conversation)
{
    return fail(SHORE_TIMEOUT, "timed out after %g s: the daemon is too busy, or is stopping", conversation->patience);
}

/* Leaves the letter empty if it is only news. A later daemon may send other kinds of that. */
static shore_status sort(struct conversation *conversation, struct letter *letter)
{
    shore_status status = letter_open(letter);
    if (status != SHORE_OK)
        return status;

    bool present = letter->id == conversation->line->requests;
    bool queued = letter_is(letter, "queued");
    conversation->heard_at = clock_now();
    if (present && is_setback(letter))
        return SHORE_OK;
    if (present && !queued)
        conversation->deadline = clock_now() + conversation->patience;
    if (!present || !(letter_is(letter, "reply") || conversation_must_answer(letter)))
        letter_close(letter);
    return queued && clock_now() >= conversation->deadline ? fail_overloaded(conversation) : SHORE_OK;
}

shore_status conversation_hear(struct conversation *conversation, struct letter *letter)
{
    const struct line *line = conversation->line;
    shore_status status = SHORE_OK;

    for (letter_close(letter); status == SHORE_OK && !letter->type;) {
        letter->network = line->network;
        status = line->network->collect(line->channel, PING_PERIOD, &letter->message);
        status = status == SHORE_OK ? sort(conversation, letter) : bear_silence(conversation, status);
    }
    return status;
}

shore_status conversation_recover(struct conversation *conversation, const struct letter *setback)
{
    if (!letter_is(setback, "busy")) {
        if (++conversation->losses <= MOST_LOSSES)
            return SHORE_OK;
        return fail(SHORE_TIMEOUT, "the daemon has lost the request %d times", MOST_LOSSES);
    }

    /* Progress that came to nothing does not count. Clients that were turned away together come back apart. */
    conversation->deadline = MAX(conversation->begun_deadline, conversation->wait_until);
    if (clock_now() >= conversation->deadline)
        return fail_overloaded(conversation);
    uint32_t microseconds = (uint32_t)(conversation->pause * 1e6);
    usleep(microseconds / 2 + arc4random_uniform(microseconds));
    conversation->pause = MIN(2 * conversation->pause, LONGEST_PAUSE);
    return SHORE_OK;
}

shore_status conversation_read_reply(const struct letter *reply, json_t **text)
{
    json_t *outcome = json_object_get(reply->header, "status");

    shore_status status = letter_read_text(reply, text);
    if (status != SHORE_OK)
        return status;
    if (!json_is_integer(outcome))
        return fail(SHORE_IO, "the daemon's reply has no status");
    if (json_integer_value(outcome) == SHORE_OK)
        return SHORE_OK;

    const char *error = json_string_value(json_object_get(*text, "error"));
    return fail((shore_status)json_integer_value(outcome), "%s", error ? error : "the daemon gives no reason");
}

void conversation_end(struct conversation *conversation, bool answered)
{
    struct line *line = conversation->line;

    if (!answered || (conversation->lent && !line->network->reclaim(line->channel, LONGEST_LOAN)))
        line_hang_up(line);
}
