/* Decides whether a directory is a home or a copy, and makes it a home that is up to date. */
#include "claim.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <unistd.h>

#include "core/error.h"
#include "fork.h"
#include "guard.h"
#include "homes.h"
#include "members.h"
#include "pins.h"
#include "survey.h"

/* Replaces *report. table_advance writes the pointer before the object, so a directory is only taken for a copy if its
 * pointer is the same after the query as before. */
static shore_status look(struct table *table, object_finder *find, json_t **report, bool *is_home)
{
    shore_status status = SHORE_OK;

    for (bool changed = true; status == SHORE_OK && changed;) {
        status = find(table->store, pointer_doid(table), NULL, report);
        *is_home = status == SHORE_OK && home_find(table, *report);
        changed = false;
        if (status == SHORE_OK && !*is_home)
            status = pointer_refresh(table, &changed);
    }
    return status;
}

/* Another home has changed the table. A copy that is made from now on must get what this directory now shows. */
static void catch_up(struct table *table, json_t *report)
{
    AUTO_TABLE fresh = {table->directory, table->store, json_incref(table->pointer)};
    AUTO_GUARD guard = -1;
    bool changed = false;

    if (guard_hold(table->directory, &guard) == SHORE_OK && pointer_refresh(&fresh, &changed) == SHORE_OK && !changed &&
        pointer_set(&fresh, "version", json_integer(object_version(report))) == SHORE_OK &&
        pointer_write(&fresh) == SHORE_OK &&
        pointer_set(table, "version", json_integer(object_version(report))) == SHORE_OK)
        home_record(table, report, NULL, pointer_version(table));
}

void claim_announce(const struct table *table, const struct table *parent)
{
    json_auto_t *report = NULL;
    AUTO_GUARD guard = -1;

    if (!parent->pointer || pointer_options(parent) || pointer_options(table))
        return;
    if (object_find(parent->store, pointer_doid(parent), NULL, &report) != SHORE_OK ||
        !survey_misses(parent, report, table))
        return;
    if (guard_hold(parent->directory, &guard) == SHORE_OK &&
        object_find(parent->store, pointer_doid(parent), NULL, &report) == SHORE_OK && home_find(parent, report))
        survey_save(parent, NULL, report);
}

static void announce_move(const struct table *table)
{
    SHORE_AUTO_FREE char *directory = NULL;
    AUTO_TABLE parent = {0};

    if (claim_parent(table, json_object_get(table->pointer, "url"), &parent, &directory) == SHORE_OK)
        claim_announce(table, &parent);
}

/* A table stays readable where neither its directory nor the store can be written, so nothing here is a failure. */
static void settle(struct table *table, json_t *report)
{
    if (pointer_version(table) < object_version(report))
        catch_up(table, report);

    json_t *home = home_find(table, report);
    if (home && !home_is_in_place(member_text(table->pointer, "home"), home)) {
        home_record(table, report, NULL, member_integer(home, "version"));
        announce_move(table);
    }
}

static shore_status read_only(struct table *table)
{
    json_auto_t *options = NULL;
    json_auto_t *report = NULL;

    shore_status status = pin_find_state(table, &options, &report);
    return status == SHORE_OK ? pointer_set(table, "options", json_incref(options)) : status;
}

static shore_status must_fork(struct table *table, const char *abandoned, bool *needed)
{
    json_auto_t *report = NULL;
    bool is_home = false;

    shore_status status = look(table, object_find, &report, &is_home);
    *needed = !is_home || (abandoned && doid_is_below(pointer_doid(table), abandoned));
    return status;
}

/* Another process may have been faster, so the decision is made under the lock. */
static shore_status fork_once(struct table *table, const struct table *parent, const char *abandoned)
{
    AUTO_GUARD guard = -1;
    bool needed = false;

    shore_status status = guard_hold(table->directory, &guard);
    if (status == SHORE_OK)
        status = must_fork(table, abandoned, &needed);
    while (status == SHORE_OK && needed && guard_is_shared(guard)) {
        status = guard_renew(table->directory, &guard);
        if (status == SHORE_OK)
            status = must_fork(table, abandoned, &needed);
    }
    if (status == SHORE_OK && needed)
        status = fork_table(table, parent);
    return status == SHORE_DENIED ? read_only(table) : status;
}

shore_status claim_below(struct table *table, const struct table *parent, const char *abandoned)
{
    bool needed = false;

    shore_status status = must_fork(table, abandoned, &needed);
    return status == SHORE_OK && needed ? fork_once(table, parent, abandoned) : status;
}

shore_status claim_parent(const struct table *table, json_t *url, struct table *parent, char **directory)
{
    *directory = realpath(table->directory, NULL);
    if (!*directory)
        return fail_errno(errno, "cannot resolve %s", table->directory);
    if (strcmp(*directory, "/") == 0)
        return SHORE_OK;

    *parent = (struct table){dirname(*directory), table->store};
    shore_status status = table_read_pointer(parent->directory, &parent->pointer);
    bool same_store = status == SHORE_OK && json_equal(json_object_get(parent->pointer, "url"), url);
    if (same_store)
        status = table_claim(parent, NULL);
    if (status != SHORE_OK || !same_store || json_object_get(pointer_options(parent), "as_of"))
        pointer_release(parent);

    /* A table is of use even where the one around it is lost. */
    return status == SHORE_NOT_FOUND || status == SHORE_DAMAGED ? SHORE_OK : status;
}

/* If the parent is a copy too, its fork takes this table along. */
static shore_status claim_copy(struct table *table)
{
    SHORE_AUTO_FREE char *directory = NULL;
    AUTO_TABLE parent = {0};

    if (faccessat(AT_FDCWD, table->directory, W_OK, AT_EACCESS) != 0)
        return read_only(table);

    shore_status status = claim_parent(table, json_object_get(table->pointer, "url"), &parent, &directory);
    if (status == SHORE_OK)
        status = claim_below(table, parent.pointer && !pointer_options(&parent) ? &parent : NULL, NULL);
    if (status == SHORE_OK)
        claim_announce(table, &parent);
    return status;
}

static shore_status query_again(const struct table *table, json_t **report)
{
    shore_status status = object_find_with_columns(table->store, pointer_doid(table), pointer_options(table), report);

    if (status == SHORE_OK && !object_matches(*report, table))
        return fail(SHORE_NOT_FOUND, "the object %s of the table %s is gone", pointer_doid(table), table->directory);
    return status;
}

shore_status table_claim(struct table *table, json_t **report)
{
    json_auto_t *found = NULL;
    shore_status status = SHORE_OK;
    bool is_home = false;

    if (!pointer_options(table)) {
        status = look(table, report ? object_find_with_columns : object_find, &found, &is_home);
        if (status == SHORE_OK && is_home)
            settle(table, found);
        else if (status == SHORE_OK)
            status = claim_copy(table);
    }
    if (status == SHORE_OK && report && !is_home)
        status = query_again(table, &found);
    if (status == SHORE_OK && report)
        *report = json_incref(found);
    return status;
}
