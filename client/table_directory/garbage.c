/* Decides which tables and pins no directory needs, and drops them. */
#include "garbage.h"

#include "client/join.h"
#include "client/library.h"
#include "homes.h"
#include "members.h"
#include "pins.h"
#include "search.h"
#include "survey.h"

/* As the doid of a table that nobody has named: TABLE_ROOT, and the table's own id. */
static bool is_unnamed(const char *doid, json_t *report)
{
    return doid_is_below(doid, TABLE_ROOT) && strcmp(doid + strlen(TABLE_ROOT "/"), object_id(report)) == 0;
}

static bool is_collectable(json_t *tables, const char *doid)
{
    if (!doid_is_below(doid, TABLE_ROOT))
        return false;

    size_t length = strlen(TABLE_ROOT "/") + strcspn(doid + strlen(TABLE_ROOT "/"), "/");
    json_t *top = json_object_getn(tables, doid, length);
    return top && is_unnamed(member_text(top, "doid"), top);
}

static bool has_nameless_home(json_t *report, const struct findings *findings)
{
    const char *identity;
    json_t *home;

    json_object_foreach(object_attribute(report, TABLE_HOMES), identity, home) {
        if (json_object_get(findings->nameless, identity))
            return true;
    }
    return false;
}

/* A copy of an earlier version needs its pin and not the object. A home needs the object, whatever its version. */
static bool is_pointed_at(const char *doid, json_t *report, const struct findings *findings)
{
    size_t index;
    json_t *pointer;

    json_array_foreach(json_object_get(findings->pointers, object_id(report)), index, pointer) {
        if (strcmp(member_text(pointer, "doid"), doid) == 0 &&
            (member_integer(pointer, "version") >= object_version(report) || json_object_get(pointer, "home")))
            return true;
    }
    return has_nameless_home(report, findings) || home_may_remain(doid, report, "");
}

/* Adds a table to the keys of `needed`, with those that attach would make subtables of it. */
static bool need(json_t *tables, const char *doid, json_t *needed)
{
    json_t *report = json_object_get(tables, doid);
    json_t *exceptions = json_object_get(object_attribute(report, TABLE_DESCRIPTION), "subtables");
    const char *name;
    size_t index;
    json_t *value;

    if (!report || json_object_get(needed, doid))
        return true;

    bool complete = json_object_set(needed, doid, json_true()) == 0;
    json_array_foreach(json_object_get(report, "objects"), index, value) {
        SHORE_AUTO_FREE char *below = join(doid, "/", json_string_value(value));
        if (!json_is_null(json_object_get(exceptions, json_string_value(value))))
            complete = complete && below && need(tables, below, needed);
    }
    json_object_foreach(exceptions, name, value) {
        SHORE_AUTO_FREE char *linked = json_is_string(value) ? survey_resolve(doid, value) : NULL;
        if (json_is_string(value))
            complete = complete && linked && need(tables, linked, needed);
    }
    return complete;
}

static bool is_below_any(json_t *doids, const char *doid)
{
    for (const char *slash = strchr(doid, '/'); slash; slash = strchr(slash + 1, '/')) {
        if (json_object_getn(doids, doid, (size_t)(slash - doid)))
            return true;
    }
    return false;
}

/* Removing an object takes all below it along, so those above a table that is needed stay too. */
static shore_status choose_tables(json_t *tables, const struct findings *findings, json_t *unneeded)
{
    json_auto_t *needed = json_object();
    json_auto_t *above_needed = json_object();
    const char *doid;
    json_t *value;
    int failed = 0;

    json_object_foreach(tables, doid, value) {
        if (!is_collectable(tables, doid) || is_pointed_at(doid, value, findings))
            failed |= !need(tables, doid, needed);
    }
    json_object_foreach(needed, doid, value) {
        for (const char *slash = strchr(doid, '/'); slash; slash = strchr(slash + 1, '/'))
            failed |= json_object_setn(above_needed, doid, (size_t)(slash - doid), json_true());
    }
    json_object_foreach(tables, doid, value) {
        if (!json_object_get(needed, doid) && !json_object_get(above_needed, doid) && !is_below_any(unneeded, doid))
            failed |= json_object_set(unneeded, doid, value);
    }
    return failed ? fail_memory() : SHORE_OK;
}

/* The copies on another host cannot be sought. A home that has not caught up yet is the source of copies to come. */
static bool may_have_unseen_copies(json_t *report, json_int_t version)
{
    const char *identity;
    json_t *home;

    json_object_foreach(object_attribute(report, TABLE_HOMES), identity, home) {
        if (home_is_in_place(identity, home) ? member_integer(home, "version") == version : !home_is_local(home))
            return true;
    }
    return false;
}

static bool is_pin_needed(const char *name, json_t *report, json_t *tables, const struct findings *findings)
{
    const char *doid = member_text(report, "doid");
    json_t *present = json_object_get(tables, doid);
    struct pinned pinned;
    size_t index;
    json_t *pointer;

    if (!pin_parse(name, doid, &pinned))
        return true;
    json_array_foreach(json_object_get(findings->pointers, pinned.id), index, pointer) {
        if (strcmp(member_text(pointer, "doid"), doid) == 0 && member_integer(pointer, "version") == pinned.version)
            return true;
    }
    return strcmp(object_id(present), pinned.id) == 0 ? may_have_unseen_copies(present, pinned.version)
                                                      : may_have_unseen_copies(report, -1);
}

static shore_status choose(const struct census *census, const struct findings *findings, struct census *unneeded)
{
    const char *name;
    json_t *report;

    census_clear(unneeded);
    *unneeded = (struct census){json_object(), json_object()};
    json_object_foreach(census->pins, name, report) {
        if (!is_pin_needed(name, report, census->tables, findings) &&
            json_object_set(unneeded->pins, name, report) != 0)
            return fail_memory();
    }
    return choose_tables(census->tables, findings, unneeded->tables);
}

static shore_status search(const struct census *census, char *const *directories, struct findings *findings)
{
    if (*directories)
        return search_directories(findings, directories);

    json_auto_t *homes = json_array();
    shore_status status = census_list_homes(census, homes);
    return status == SHORE_OK ? search_file_systems(findings, homes) : status;
}

/* The census comes first: a copy of a version that was pinned by then was also made by then, and so can be found. */
shore_status garbage_find(shore_t *store, char *const *directories, struct garbage *garbage)
{
    AUTO_CENSUS census = {0};
    AUTO_FINDINGS findings = {0};

    shore_status status = census_take(store, &census);
    if (status == SHORE_OK)
        status = choose(&census, &findings, &garbage->unneeded);
    if (status != SHORE_OK || (garbage_is_empty(garbage) && !*directories))
        return status;

    status = search(&census, directories, &findings);
    garbage->unread = json_incref(findings.unread);
    return status == SHORE_OK ? choose(&census, &findings, &garbage->unneeded) : status;
}

typedef shore_status drop_function(shore_t *store, const char *name, json_t *report);

static shore_status drop_pin(shore_t *store, const char *name, json_t *report)
{
    (void)report;
    return library_manage(store, "drop_snapshot", NULL, NULL, json_pack("{ss}", "name", name));
}

static shore_status drop_table(shore_t *store, const char *doid, json_t *report)
{
    return library_delete(store, doid, NULL, json_pack("{so}", "expect", object_unchanged(report)));
}

static shore_status drop_each(shore_t *store, json_t *listed, json_t *confirmed, drop_function *drop)
{
    const char *name;
    json_t *report;
    void *next;

    json_object_foreach_safe(listed, next, name, report) {
        shore_status status =
            json_equal(report, json_object_get(confirmed, name)) ? drop(store, name, report) : SHORE_CHANGED;
        if (status == SHORE_CHANGED || status == SHORE_NOT_FOUND)
            json_object_del(listed, name);
        else if (status != SHORE_OK)
            return status;
    }
    return SHORE_OK;
}

/* One search can miss a directory that is moved from where it has yet to look to where it has looked. */
shore_status garbage_drop(shore_t *store, char *const *directories, struct garbage *garbage)
{
    AUTO_GARBAGE confirmed = {0};

    shore_status status = garbage_find(store, directories, &confirmed);
    if (status == SHORE_OK)
        status = drop_each(store, garbage->unneeded.pins, confirmed.unneeded.pins, drop_pin);
    if (status == SHORE_OK)
        status = drop_each(store, garbage->unneeded.tables, confirmed.unneeded.tables, drop_table);
    return status;
}

void garbage_clear(struct garbage *garbage)
{
    census_clear(&garbage->unneeded);
    json_decrefp(&garbage->unread);
}
