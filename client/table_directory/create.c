/* Makes the object of a new table. */
#include "claim.h"
#include "client/file_names.h"
#include "core/error.h"
#include "guard.h"
#include "homes.h"
#include "naming.h"

static shore_status point_at(struct table *table, json_t *url, const char *doid, json_t *options)
{
    json_auto_t *id = table_new_id();

    return id ? pointer_make(table, url, doid, json_string_value(id), 0, options) : SHORE_IO;
}

shore_status table_create(struct table *table, const char *url, const char *doid, json_t *options)
{
    json_auto_t *encoded_url = name_to_json(url);
    json_t *given = json_object_size(options) > 0 ? options : NULL;
    SHORE_AUTO_FREE char *parent_directory = NULL;
    AUTO_TABLE parent = {0};
    AUTO_GUARD guard = -1;

    shore_status status = encoded_url ? SHORE_OK : fail_memory();
    if (status == SHORE_OK && !doid)
        status = claim_parent(table, encoded_url, &parent, &parent_directory);
    if (status == SHORE_OK)
        status = guard_hold(table->directory, &guard);
    if (status == SHORE_OK)
        status = doid ? point_at(table, encoded_url, doid, given)
                      : naming_point(table, parent.pointer ? &parent : NULL, encoded_url, given);
    if (status != SHORE_OK)
        return status;

    status = home_record_first(table, NULL);
    if (status == SHORE_CHANGED)
        return fail(SHORE_EXISTS, "cannot create %s: the object %s is a table already", table->directory,
                    pointer_doid(table));
    if (status == SHORE_OK)
        status = pointer_write(table);
    guard_release(&guard);
    if (status == SHORE_OK)
        claim_announce(table, &parent);
    return status;
}
