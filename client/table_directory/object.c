/* Reads and writes the attributes that make an object a table. */
#include "object.h"

#include "client/join.h"
#include "client/library.h"
#include "members.h"

bool doid_is_below(const char *doid, const char *ancestor)
{
    size_t length = strlen(ancestor);

    return strncmp(doid, ancestor, length) == 0 && doid[length] == '/';
}

static shore_status find(shore_t *store, const char *doid, json_t *options, const char *omitted, json_t **report)
{
    json_auto_t *all = json_pack("{ss}", "omit", omitted);

    json_decrefp(report);
    if (options && json_object_update(all, options) != 0)
        return fail_memory();
    shore_status status = library_query(store, doid, NULL, report, json_incref(all));
    if (status != SHORE_OK)
        return status == SHORE_NOT_FOUND ? SHORE_OK : status;

    json_int_t format = member_integer(object_attribute(*report, TABLE_MARK), "format");
    if (format > TABLE_FORMAT)
        return fail(SHORE_TOO_NEW, "the table %s has format %lld, but this SHORE reads up to format %d; upgrade SHORE",
                    doid, format, TABLE_FORMAT);
    return SHORE_OK;
}

shore_status object_find(shore_t *store, const char *doid, json_t *options, json_t **report)
{
    return find(store, doid, options, "columns", report);
}

shore_status object_find_with_columns(shore_t *store, const char *doid, json_t *options, json_t **report)
{
    return find(store, doid, options, "storage", report);
}

shore_status object_each_table(shore_t *store, const char *doid, json_t *options, json_t *report, object_visitor *visit,
                               void *context)
{
    size_t index;
    json_t *name;

    json_array_foreach(json_object_get(report, "objects"), index, name) {
        SHORE_AUTO_FREE char *below = join(doid, "/", json_string_value(name));
        json_auto_t *found = NULL;

        shore_status status = below ? object_find(store, below, options, &found) : fail_memory();
        if (status == SHORE_OK && *object_id(found))
            status = visit(context, below, found);
        if (status != SHORE_OK)
            return status;
    }
    return SHORE_OK;
}

json_t *object_unchanged(json_t *report)
{
    return json_pack("{sO? sO? sO?}", TABLE_MARK, object_attribute(report, TABLE_MARK), TABLE_VERSION,
                     object_attribute(report, TABLE_VERSION), TABLE_HOMES, object_attribute(report, TABLE_HOMES));
}

shore_status object_put(const struct table *table, json_t *options)
{
    json_auto_t *owned = options;

    if (pointer_options(table) && json_object_update(owned, pointer_options(table)) != 0)
        return fail_memory();
    return library_put(table->store, &(shore_ref){pointer_doid(table)}, NULL, NULL, json_incref(owned));
}
