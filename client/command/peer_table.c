/* The daemons of a cluster as a table. */
#include "peer_table.h"

#include "aligned.h"
#include "client/library.h"
#include "output.h"

static bool is_up(json_t *peer)
{
    return json_is_true(json_object_get(peer, "up"));
}

shore_status peer_table_print(const char *title, json_t *peers)
{
    json_auto_t *lines = json_pack("[[s, s, s, s]]", "id", "url", "network", "state");
    size_t index;
    json_t *peer;

    json_array_foreach(peers, index, peer) {
        const char *state = is_up(peer) ? "up" : "silent";
        json_t *line = json_pack("[O, O, O, s+]", json_object_get(peer, "id"), json_object_get(peer, "url"),
                                 json_object_get(peer, "network"), state,
                                 json_is_true(json_object_get(peer, "self")) ? " (this one)" : "");
        if (json_array_append_new(lines, line) != 0)
            return fail_memory();
    }
    aligned_print(title, "<<<<", lines);
    return SHORE_OK;
}

shore_status peer_table_show(const struct invocation *invocation)
{
    json_auto_t *report = NULL;
    size_t silent = 0;

    shore_status status = library_manage(invocation->store, "peers", NULL, &report, json_object());
    json_t *peers = json_object_get(report, "peers");
    if (status == SHORE_OK)
        status = flag_value(invocation, "json") ? output_json(report) : peer_table_print("Peers", peers);

    for (size_t i = 0; i < json_array_size(peers); i++)
        silent += !is_up(json_array_get(peers, i));
    if (status == SHORE_OK && silent > 0)
        return fail(SHORE_UNREACHABLE, "%zu of %zu daemons %s not answer, so no object can be created", silent,
                    json_array_size(peers), silent == 1 ? "does" : "do");
    return status;
}
