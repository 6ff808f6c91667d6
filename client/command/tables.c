/* Follows a casacore table's directory to its store and its object. */
#include "tables.h"

#include <errno.h>

#include "chosen_store.h"
#include "client/files.h"

bool tables_is_meant(struct invocation *invocation, const char *name)
{
    if (!name || !*name || !files_exist(name, TABLE_POINTER))
        return false;
    return !flag_value(invocation, "url") || chosen_store_open(invocation, STORE_EXISTING) != SHORE_OK ||
           library_query(invocation->store, name, NULL, NULL, json_object()) != SHORE_OK;
}

shore_status tables_explain(shore_status status, const char *name)
{
    if (status != SHORE_NOT_FOUND || !name || !*name)
        return status;
    if (files_exist(name, TABLE_POINTER))
        return fail(status, "%s; for the table in the directory %s, give the doid and url that `shore query` prints",
                    error_message(), name);
    if (files_exist(name, TABLE_DAT))
        return fail(status, "%s; the directory %s is a casacore table, but not one in SHORE", error_message(), name);
    return status;
}

shore_status tables_open_store(struct invocation *invocation, json_t *pointer)
{
    SHORE_AUTO_FREE char *url = NULL;

    shore_status status = pointer_url(pointer, &url);
    if (status == SHORE_OK)
        status = chosen_store_redirect(invocation, url);
    return status == SHORE_OK ? chosen_store_open(invocation, STORE_EXISTING) : status;
}

shore_status tables_open(struct invocation *invocation, const char *directory, json_t **pointer)
{
    SHORE_AUTO_FREE char *path = realpath(directory, NULL);
    AUTO_TABLE table = {path};

    if (!path)
        return fail_errno(errno, "cannot resolve %s", directory);
    shore_status status = table_read_pointer(path, &table.pointer);
    if (status == SHORE_OK)
        status = tables_open_store(invocation, table.pointer);
    table.store = invocation->store;
    if (status == SHORE_OK)
        status = table_claim(&table, NULL);
    if (status == SHORE_OK)
        *pointer = json_incref(table.pointer);
    return status;
}

json_t *tables_state(const struct invocation *invocation, const struct table *table)
{
    return flag_value(invocation, "as_of") ? NULL : pointer_options(table);
}
