/* What a daemon grants a handle in answer to its hello. */
#include "admission.h"

#include <shore/builtin/json.h>

#include "core/error.h"
#include "core/network/keys.h"
#include "core/sender.h"

/* A pairing for each data network, in their order. One that cannot be used has no network. */
struct offers {
    struct pairing pairings[MOST_DATA_NETWORKS];
};

static void withdraw(struct offers *offers)
{
    for (size_t i = 0; i < MOST_DATA_NETWORKS; i++)
        pairing_end(&offers->pairings[i]);
}

static shore_status make_offers(const struct networks *networks, struct offers *offers, json_t *described)
{
    for (size_t i = 0; i < networks->data_count; i++) {
        const struct data_network *network = &networks->data[i];
        struct pairing *pairing = &offers->pairings[i];
        json_auto_t *offer = json_object();

        if (network->descriptor.offer &&
            network->descriptor.offer(network->instance.state, &pairing->terms, offer) != SHORE_OK)
            continue;
        pairing->network = network;
        if (json_object_set(described, network->descriptor.plugin.name, offer) != 0)
            return fail_memory();
    }
    return SHORE_OK;
}

static void confirm(struct admission *admission, struct pairing *offered, json_t *answers)
{
    const struct data_network *network = offered->network;
    const shore_data_network *descriptor = &network->descriptor;
    json_t *answer = json_object_get(answers, descriptor->plugin.name);
    struct pairing *kept = descriptor->send ? &admission->carrier : &admission->memory;

    if (!answer || kept->network ||
        (descriptor->confirm && descriptor->confirm(network->instance.state, answer, &offered->terms) != SHORE_OK))
        return;
    *kept = *offered;
    *offered = (struct pairing){0};
}

static bool read_pass(json_t *pass, shore_key_pair *keys)
{
    return key_parse(json_string_value(json_object_get(pass, "public")), &keys->public_key) &&
           key_parse(json_string_value(json_object_get(pass, "secret")), &keys->secret_key);
}

static shore_status accept_reply(const struct letter *reply, struct offers *offers, struct admission *admission)
{
    json_auto_t *text = NULL;

    shore_status status = conversation_read_reply(reply, &text);
    if (status != SHORE_OK)
        return status;

    admission->session = (uint64_t)json_integer_value(json_object_get(text, "session"));
    admission->boot = json_incref(json_object_get(text, "boot"));
    admission->options = json_incref(json_object_get(text, "options"));
    admission->has_pass = read_pass(json_object_get(text, "pass"), &admission->pass);
    for (size_t i = 0; i < MOST_DATA_NETWORKS; i++) {
        if (offers->pairings[i].network)
            confirm(admission, &offers->pairings[i], json_object_get(text, "data"));
    }
    region_init(&admission->region, admission->memory.terms.memory, admission->memory.terms.size,
                json_is_true(json_object_get(text, "huge_pages")));
    if (!admission->carrier.network)
        return fail(SHORE_BAD_CONFIG, "the daemon has none of this client's \"networks.data\" that carry cells");
    return SHORE_OK;
}

/* Leaves a setback in the letter. An offer serves one hello, since a daemon that was lost may have accepted it. */
static shore_status say_hello(struct conversation *conversation, const struct networks *networks, json_t *defaults,
                              struct admission *admission, struct letter *letter)
{
    __attribute__((cleanup(withdraw))) struct offers offers = {0};
    json_auto_t *header = conversation_request(conversation, "hello");
    json_auto_t *hello = json_pack("{s:O*, s:o, s:{}}", "defaults", defaults, "sender", sender_describe(), "data");

    shore_status status = make_offers(networks, &offers, json_object_get(hello, "data"));
    SHORE_AUTO_FREE char *text = shore_json_text(hello, JSON_COMPACT);
    if (status == SHORE_OK)
        status = text ? conversation_say(conversation, header, text, (shore_bytes){0}, false) : fail_memory();
    if (status == SHORE_OK)
        status = conversation_hear(conversation, letter);
    return status == SHORE_OK && letter_is(letter, "reply") ? accept_reply(letter, &offers, admission) : status;
}

shore_status admission_request(struct conversation *conversation, const struct networks *networks, json_t *defaults,
                               struct admission **admission)
{
    AUTO_LETTER letter = {0};

    *admission = calloc(1, sizeof **admission);
    shore_status status = *admission ? SHORE_OK : fail_memory();
    while (status == SHORE_OK) {
        status = say_hello(conversation, networks, defaults, *admission, &letter);
        if (status == SHORE_OK && letter_is(&letter, "reply"))
            return SHORE_OK;
        if (status == SHORE_OK)
            status = conversation_recover(conversation, &letter);
    }
    admission_destroy(*admission);
    *admission = NULL;
    return status;
}

shore_status admission_take_unsynced(struct admission *admission, bool *any)
{
    bool rebooted = false;

    *any = false;
    for (struct admission *each = admission; each; each = each->earlier) {
        if (atomic_exchange(&each->unsynced, false)) {
            *any = true;
            rebooted |= !json_equal(each->boot, admission->boot);
        }
    }
    if (rebooted)
        return fail(SHORE_IO, "the daemon's host has started again, and may have lost changes that this handle had not "
                              "made durable; read them back or make them again");
    return SHORE_OK;
}

void admission_resign(const struct admission *admission, struct conversation *conversation)
{
    json_auto_t *header = conversation_request(conversation, "goodbye");
    AUTO_LETTER letter = {0};

    if (wire_set_count(header, "session", admission->session) == 0 &&
        conversation_say(conversation, header, NULL, (shore_bytes){0}, false) == SHORE_OK)
        conversation_hear(conversation, &letter);
}

void admission_destroy(struct admission *admission)
{
    while (admission) {
        struct admission *earlier = admission->earlier;

        pairing_end(&admission->memory);
        pairing_end(&admission->carrier);
        json_decref(admission->boot);
        json_decref(admission->options);
        explicit_bzero(&admission->pass, sizeof admission->pass);
        free(admission);
        admission = earlier;
    }
}
