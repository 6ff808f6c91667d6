/* Tells whether the target of a copy or a move is a peer of the handle's daemon. */
#include "peer.h"

#include "../library.h"
#include "crossing.h"

static shore_status list_peers(shore_t *store, json_t **report)
{
    return library_manage(store, "peers", NULL, report, json_pack("{s:b}", "local", true));
}

static json_t *find_peer(json_t *report, const char *key, json_t *value)
{
    size_t index;
    json_t *peer;

    json_array_foreach(json_object_get(report, "peers"), index, peer) {
        if (json_equal(json_object_get(peer, key), value))
            return json_object_get(peer, "id");
    }
    return NULL;
}

/* A daemon has more URLs than the one by which its peers know it, and may have only just joined. */
static shore_status ask_target(const shore_t *store, json_t *options, json_t **report)
{
    struct failure failure = {0};
    shore_t *target = NULL;

    failure_keep(&failure, crossing_open_target(store, options, &target));
    if (target)
        failure_keep(&failure, list_peers(target, report));
    shore_close(target);
    return failure_raise(&failure);
}

shore_status peer_resolve_target(shore_t *store, json_t *options)
{
    json_t *url = json_object_get(options, "to_url");
    json_auto_t *own = NULL;
    json_auto_t *theirs = NULL;

    if (!store->address.remote || !json_is_string(url) || !strstr(json_string_value(url), "://") ||
        json_is_true(json_object_get(options, "local")))
        return SHORE_OK;

    shore_status status = list_peers(store, &own);
    json_t *self = find_peer(own, "self", json_true());
    json_t *id = find_peer(own, "url", url);
    if (status == SHORE_OK && !id) {
        status = ask_target(store, options, &theirs);
        id = find_peer(theirs, "id", self) ? find_peer(theirs, "self", json_true()) : NULL;
    }

    /* To a daemon on its own, its URL is that of any other store. */
    if (!id || (json_equal(id, self) && json_array_size(json_object_get(own, "peers")) == 1))
        return status;

    json_object_del(options, "to_url");
    json_object_del(options, "to_key");
    json_object_del(options, "to_server_key");
    return json_object_set(options, "to_node", id) == 0 ? SHORE_OK : fail_memory();
}
