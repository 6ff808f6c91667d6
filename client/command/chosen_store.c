/* Finds, opens and closes the store that the command line names. */
#include "chosen_store.h"

#include <errno.h>

#include "client/address.h"
#include "flags.h"

shore_status chosen_store_open(struct invocation *invocation, enum store_mode mode)
{
    const char *url = flag_text(invocation, "url");
    shore_status status = SHORE_OK;

    if (mode == STORE_EXISTING)
        status = library_require_store(url ? url : getenv("SHORE_URL"), "put and import create one");
    if (status != SHORE_OK)
        return status;
    return library_connect(&invocation->store, url,
                           PICK_FLAGS(invocation, "config", "key", "server_key", "timeout", "ack", "backend", "local"));
}

shore_status chosen_store_close(struct invocation *invocation)
{
    shore_status status = library_checked(shore_close(invocation->store));

    invocation->store = NULL;
    return status;
}

shore_status chosen_store_redirect(struct invocation *invocation, const char *url)
{
    if (json_object_set_new(invocation->flags, "url", json_string_nocheck(url)) != 0)
        return fail_memory();
    return chosen_store_close(invocation);
}

const char *chosen_store_config_file(const struct invocation *invocation)
{
    const char *file = flag_value(invocation, "config") ? flag_text(invocation, "config") : getenv("SHORE_CONFIG");

    return file && *file ? file : NULL;
}

shore_status chosen_store_directory(const struct invocation *invocation, char **directory)
{
    const char *url = flag_text(invocation, "url");
    struct address address = {0};

    shore_status status = address_read(&address, url, NULL);
    *directory = status == SHORE_OK && !address.remote ? realpath(address.url, NULL) : NULL;
    if (status == SHORE_OK && url && !address.remote && !*directory)
        status = fail_errno(errno, "cannot find the store %s", url);
    address_clear(&address);
    return status;
}
