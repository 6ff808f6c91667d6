/* Lists the tables and the pins of a store. */
#include "census.h"

#include "client/file_names.h"
#include "client/join.h"
#include "client/library.h"
#include "members.h"
#include "pins.h"

/* Descriptions are large, and a store may have many. */
static json_t *abridge(const char *doid, json_t *report)
{
    json_auto_t *attributes = object_unchanged(report);
    json_t *subtables = json_object_get(object_attribute(report, TABLE_DESCRIPTION), "subtables");

    if (json_object_set_new(attributes, TABLE_DESCRIPTION, json_pack("{sO*}", "subtables", subtables)) != 0)
        return NULL;
    return json_pack("{ss sO sO*}", "doid", doid, "attributes", attributes, "objects",
                     json_object_get(report, "objects"));
}

/* `doid` is NULL for the store. */
static shore_status add_tables_below(shore_t *store, const char *doid, json_t *report, json_t *tables)
{
    size_t index;
    json_t *name;

    json_array_foreach(json_object_get(report, "objects"), index, name) {
        SHORE_AUTO_FREE char *below = doid ? join(doid, "/", json_string_value(name)) : strdup(json_string_value(name));
        json_auto_t *found = NULL;

        shore_status status = below ? object_find(store, below, NULL, &found) : fail_memory();
        if (status == SHORE_OK && *object_id(found) && json_object_set_new(tables, below, abridge(below, found)) != 0)
            status = fail_memory();
        if (status == SHORE_OK)
            status = add_tables_below(store, below, found, tables);
        if (status != SHORE_OK)
            return status;
    }
    return SHORE_OK;
}

static shore_status add_pin(shore_t *store, json_t *snapshot, json_t *pins)
{
    const char *name = member_text(snapshot, "name");
    const char *doid = member_text(snapshot, "doid");
    json_auto_t *options = json_pack("{ss}", "as_of", name);
    json_auto_t *report = NULL;
    struct pinned pinned;

    if (!pin_parse(name, doid, &pinned))
        return SHORE_OK;
    shore_status status = options ? object_find(store, doid, options, &report) : fail_memory();
    if (status != SHORE_OK || !report)
        return status;
    return json_object_set_new(pins, name, abridge(doid, report)) == 0 ? SHORE_OK : fail_memory();
}

shore_status census_take(shore_t *store, struct census *census)
{
    json_auto_t *report = NULL;
    size_t index;
    json_t *snapshot;

    *census = (struct census){json_object(), json_object()};
    shore_status status = library_query(store, NULL, NULL, &report, json_object());
    json_array_foreach(json_object_get(report, "snapshots"), index, snapshot) {
        if (status == SHORE_OK)
            status = add_pin(store, snapshot, census->pins);
    }
    return status == SHORE_OK ? add_tables_below(store, NULL, report, census->tables) : status;
}

static int list_homes(json_t *reports, json_t *paths)
{
    const char *key;
    const char *identity;
    json_t *report;
    json_t *home;
    int failed = 0;

    json_object_foreach(reports, key, report) {
        json_object_foreach(object_attribute(report, TABLE_HOMES), identity, home) {
            SHORE_AUTO_FREE char *path = name_decode(member_text(home, "path"));
            failed |= json_array_append_new(paths, json_string_nocheck(path));
        }
    }
    return failed;
}

shore_status census_list_homes(const struct census *census, json_t *paths)
{
    return list_homes(census->tables, paths) == 0 && list_homes(census->pins, paths) == 0 ? SHORE_OK : fail_memory();
}

void census_clear(struct census *census)
{
    json_decrefp(&census->tables);
    json_decrefp(&census->pins);
}
