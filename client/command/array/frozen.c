/* Keeps what a transfer reads in one state, while writers go on. */
#include "frozen.h"

#include "client/library.h"
#include "flags.h"

#define SNAPSHOT_NAME "transfer"

shore_status frozen_options(const struct invocation *invocation, const char *doid, json_t **options)
{
    if (flag_value(invocation, "as_of") || flag_value(invocation, "live")) {
        *options = PICK_FLAGS(invocation, "as_of");
        return SHORE_OK;
    }

    shore_status status = library_manage(invocation->store, "snapshot", doid, NULL,
                                         json_pack("{ss sb}", "name", SNAPSHOT_NAME, "draft", true));
    if (status != SHORE_OK)
        return fail(status, "%s; --live reads without a snapshot", error_message());
    *options = json_pack("{ss sb}", "as_of", SNAPSHOT_NAME, "draft", true);
    return SHORE_OK;
}

shore_status frozen_release(const struct invocation *invocation)
{
    return library_manage(invocation->store, "drop_snapshot", NULL, NULL,
                          json_pack("{ss sb}", "name", SNAPSHOT_NAME, "draft", true));
}
