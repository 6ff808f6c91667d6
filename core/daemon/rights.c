/* Who may use the daemon, and for what. */
#include "rights.h"

#include "../error.h"
#include "../network/keys.h"

static bool is_own(const struct daemon *daemon, const shore_key *key)
{
    return daemon->guard.keys && strcmp(key->text, daemon->guard.keys->public_key.text) == 0;
}

bool rights_admit(void *context, const shore_key *key)
{
    struct daemon *daemon = context;
    SHORE_LOCKED(&daemon->mutex);

    return is_own(daemon, key) || json_object_get(daemon->settings.clients, key->text);
}

static json_t *rights_of(struct daemon *daemon, const shore_message *message)
{
    if (message->proof == SHORE_PROOF_NONE)
        return json_incref(daemon->stranger_rights);
    if (message->proof == SHORE_PROOF_OWNER || is_own(daemon, &message->key))
        return json_incref(daemon->owner_rights);

    SHORE_LOCKED(&daemon->mutex);
    return json_incref(json_object_get(daemon->settings.clients, message->key.text));
}

/* A peer's word counts only for a key that this daemon does not list. */
shore_status rights_find(struct daemon *daemon, const struct letter *letter, json_t **rights)
{
    *rights = rights_of(daemon, &letter->message);
    if (!*rights)
        *rights = json_incref(json_object_get(json_object_get(letter->header, "for"), "rights"));
    return *rights ? SHORE_OK : fail(SHORE_DENIED, "the daemon no longer knows this key");
}

shore_status rights_unmask(struct daemon *daemon, struct letter *letter)
{
    json_t *client = json_object_get(letter->header, "for");
    if (!client)
        return SHORE_OK;

    json_auto_t *rights = rights_of(daemon, &letter->message);
    if (!rights_show_peer(rights))
        return fail(SHORE_DENIED, "only a peer can speak \"for\" a client");
    if (!key_parse(json_string_value(json_object_get(client, "key")), &letter->message.key))
        return fail(SHORE_INVALID, "\"for\" must have the client's \"key\"");
    letter->message.proof = SHORE_PROOF_KEY;
    return SHORE_OK;
}
