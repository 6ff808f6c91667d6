/* The snapshots that keep a table's earlier versions for its copies. */
#include "pins.h"

#include "client/library.h"
#include "members.h"

#define PIN_PREFIX "casacore-pin:"

/* A new string, or NULL. A copy of the object under another doid has the same id, and versions of its own. */
static json_t *pin_name(const char *doid, const char *id, json_int_t version)
{
    return json_sprintf(PIN_PREFIX "%s:%lld:%s", id, version, doid);
}

bool pin_parse(const char *name, const char *doid, struct pinned *pinned)
{
    int length = 0;

    if (sscanf(name, PIN_PREFIX "%16[^:]:%n", pinned->id, &length) != 1 || length == 0)
        return false;
    pinned->version = strtoll(name + length, NULL, 10);

    json_auto_t *expected = pin_name(doid, pinned->id, pinned->version);
    return expected && strcmp(json_string_value(expected), name) == 0;
}

shore_status pin_create(shore_t *store, const char *doid, json_t *report)
{
    json_t *options = json_pack("{so}", "name", pin_name(doid, object_id(report), object_version(report)));

    shore_status status = library_manage(store, "snapshot", doid, NULL, options);
    return status == SHORE_EXISTS ? SHORE_OK : status;
}

shore_status pin_skip_versions(shore_t *store, const char *doid, const char *id, json_int_t *version)
{
    json_auto_t *report = NULL;
    struct pinned pinned;
    size_t index;
    json_t *snapshot;

    shore_status status = library_query(store, NULL, NULL, &report, json_object());
    json_array_foreach(json_object_get(report, "snapshots"), index, snapshot) {
        if (pin_parse(member_text(snapshot, "name"), doid, &pinned) && strcmp(pinned.id, id) == 0 &&
            pinned.version >= *version && pinned.version < INT64_MAX)
            *version = pinned.version + 1;
    }
    return status;
}

void pin_release_state(shore_t *store, json_t *options)
{
    json_auto_t *drop = json_pack("{sO sb}", "name", json_object_get(options, "as_of"), "draft", true);
    SHORE_AUTO_FREE char *text = shore_json_text(drop, 0);
    char *reply = NULL;

    if (text && json_object_get(options, "draft"))
        shore_manage(store, "drop_snapshot", NULL, &reply, text);
    shore_free(reply);
}

/* These two leave *options NULL if the state is not there. */
static shore_status try_pin(const struct table *table, json_t **options, json_t **report)
{
    json_auto_t *pinned =
        json_pack("{so}", "as_of", pin_name(pointer_doid(table), pointer_id(table), pointer_version(table)));

    shore_status status = pinned ? object_find(table->store, pointer_doid(table), pinned, report) : fail_memory();
    if (status == SHORE_OK && object_matches(*report, table) && object_version(*report) == pointer_version(table))
        *options = json_incref(pinned);
    return status;
}

/* The object is one version behind a pointer that was copied in the middle of table_advance, with the same content. */
static shore_status try_present(const struct table *table, json_t **options, json_t **report)
{
    json_auto_t *name = table_new_id();
    json_auto_t *frozen = json_pack("{sO sb}", "as_of", name, "draft", true);
    if (!frozen)
        return fail_memory();

    shore_status status = library_manage(table->store, "snapshot", pointer_doid(table), NULL,
                                         json_pack("{sO sb}", "name", name, "draft", true));
    if (status != SHORE_OK)
        return status == SHORE_NOT_FOUND ? SHORE_OK : status;

    status = object_find(table->store, pointer_doid(table), frozen, report);
    json_int_t version = object_version(*report);
    if (status == SHORE_OK && object_matches(*report, table) &&
        (version == pointer_version(table) || version == pointer_version(table) - 1))
        *options = json_incref(frozen);
    else
        pin_release_state(table->store, frozen);
    return status;
}

shore_status pin_find_state(const struct table *table, json_t **options, json_t **report)
{
    shore_status status = try_pin(table, options, report);
    if (status == SHORE_OK && !*options)
        status = try_present(table, options, report);
    /* The table may have moved on between the two. */
    if (status == SHORE_OK && !*options)
        status = try_pin(table, options, report);
    if (status != SHORE_OK || *options)
        return status;

    json_auto_t *name = pin_name(pointer_doid(table), pointer_id(table), pointer_version(table));
    return fail(SHORE_NOT_FOUND,
                "%s names version %lld of the table %s in the store %s, which is gone: `shore gc --tables` dropped the "
                "pin %s, or the object was removed",
                table->directory, pointer_version(table), pointer_doid(table), member_text(table->pointer, "url"),
                name ? json_string_value(name) : "");
}
