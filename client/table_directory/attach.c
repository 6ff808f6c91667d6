/* Rebuilds a table's directory from its object. */
#include "attach.h"

#include <errno.h>
#include <libgen.h>
#include <sys/stat.h>

#include "client/file_names.h"
#include "client/files.h"
#include "client/join.h"
#include "contents.h"
#include "core/error.h"
#include "guard.h"
#include "homes.h"
#include "members.h"
#include "pins.h"
#include "survey.h"

enum {
    MAX_DEPTH = 64 /* links between subtables may form a cycle */
};

/* One table of the tree. */
struct place {
    struct table table;
    const char *path; /* what its directory will be called, once the whole tree is there */
    const char *doid;
    json_t *url;
    json_t *options;
    attach_warning *warn;
    int depth;
};

static shore_status find_described(const struct place *place, json_t **report)
{
    shore_status status = object_find(place->table.store, place->doid, place->options, report);

    if (status == SHORE_OK && !*report)
        return fail(SHORE_NOT_FOUND, "there is no object %s", place->doid);
    if (status == SHORE_OK && (!*object_id(*report) || !object_attribute(*report, TABLE_DESCRIPTION)))
        return fail(SHORE_MISMATCH, "the object %s is not a casacore table: it has no description", place->doid);
    return status;
}

/* The id alone counts, so that a directory can follow an object that was renamed, or a store that was moved. */
static shore_status check_pointer(const struct place *place, const struct table *present, json_t *report)
{
    if (!object_matches(report, present))
        return fail(SHORE_EXISTS, "%s is another table, %s", place->path, pointer_doid(present));
    if (home_find(present, report) || pointer_options(present))
        return SHORE_OK;

    if (pointer_version(present) < object_version(report))
        return fail(SHORE_EXISTS,
                    "%s is a copy of an earlier version of this table, which it would lose; `shore query %s` gives it "
                    "an object of its own",
                    place->path, place->path);
    if (place->warn && place->depth == 0 && !home_wrote_pointer(present))
        place->warn("%s was a copy; what is written through it now changes %s itself", place->path, place->doid);
    return SHORE_OK;
}

static shore_status check_directory(const struct place *place, json_t *report)
{
    AUTO_TABLE present = {place->table.directory};
    json_auto_t *entries = NULL;
    struct identity identity;

    shore_status status = table_read_pointer(present.directory, &present.pointer);
    if (status == SHORE_OK)
        return check_pointer(place, &present, report);
    if (status != SHORE_NOT_FOUND && status != SHORE_DAMAGED)
        return status;

    status = files_list(present.directory, &entries);
    if (status == SHORE_OK)
        status = identity_read(present.directory, &identity);
    if (status != SHORE_OK || json_object_size(entries) == 0)
        return status;

    bool was_in_store = json_object_get(entries, TABLE_POINTER) || json_object_get(entries, TABLE_GUARD) ||
                        json_object_get(object_attribute(report, TABLE_HOMES), identity.text);
    if (!was_in_store || contents_hold_stock_data(entries))
        return fail(SHORE_EXISTS, "%s is neither empty nor a directory of this table", place->path);
    return SHORE_OK;
}

/* *report may be replaced by a later one. */
static shore_status become_home(struct place *place, json_t **report)
{
    for (;;) {
        json_int_t version = object_version(*report);

        shore_status status = place->options
                                  ? SHORE_OK
                                  : pin_skip_versions(place->table.store, place->doid, object_id(*report), &version);
        if (status == SHORE_OK)
            status = pointer_make(&place->table, place->url, place->doid, object_id(*report), version, place->options);
        if (status == SHORE_OK && !place->options)
            status = home_record(&place->table, *report, place->path, version);
        if (status != SHORE_CHANGED)
            return status;
        status = find_described(place, report);
        if (status != SHORE_OK)
            return status;
    }
}

static shore_status fill(struct place *place, json_t **report);

static shore_status leave_out(const struct place *parent, const char *name, const char *reason)
{
    if (parent->warn)
        parent->warn("left out the subtable %s/%s: %s", parent->path, name, reason);
    return SHORE_OK;
}

static shore_status make_subdirectory(const char *directory)
{
    struct stat facts;

    if (mkdir(directory, ACCESSPERMS) == 0)
        return SHORE_OK;
    if (errno != EEXIST)
        return fail_errno(errno, "cannot create %s", directory);
    if (lstat(directory, &facts) != 0 || !S_ISDIR(facts.st_mode))
        return fail(SHORE_EXISTS, "%s is not a directory", directory);
    return SHORE_OK;
}

static shore_status attach_subtable(const struct place *parent, const char *name, const char *doid)
{
    SHORE_AUTO_FREE char *directory = join(parent->table.directory, "/", name);
    SHORE_AUTO_FREE char *path = join(parent->path, "/", name);
    struct place place = {
        {directory, parent->table.store}, path, doid, parent->url, parent->options, parent->warn, parent->depth + 1};
    json_auto_t *report = NULL;

    if (!directory || !path)
        return fail_memory();
    if (place.depth > MAX_DEPTH)
        return fail(SHORE_TOO_LARGE, "the subtables of %s lie more than %d deep, or form a cycle", doid, MAX_DEPTH);

    /* An export's private snapshot has only what lies below the table. A subtable that was moved in is read live. */
    json_auto_t *live = json_object();
    if (json_object_get(place.options, "draft") && !doid_is_below(doid, parent->doid))
        place.options = live;

    shore_status status = live ? find_described(&place, &report) : fail_memory();
    if (status == SHORE_NOT_FOUND && json_object_size(place.options) > 0)
        return fail(status,
                    "the subtable %s is the object %s, which is gone or outside the snapshot; --live reads "
                    "without one",
                    name, doid);
    if (status == SHORE_OK)
        status = contents_check_path(parent->table.directory, name);
    if (status == SHORE_OK)
        status = make_subdirectory(directory);
    if (status == SHORE_OK)
        status = check_directory(&place, report);
    if (status == SHORE_NOT_FOUND || status == SHORE_MISMATCH || status == SHORE_EXISTS)
        return leave_out(parent, name, error_message());

    if (status == SHORE_OK)
        status = fill(&place, &report);
    pointer_release(&place.table);
    return status;
}

struct family {
    const struct place *parent;
    json_t *exceptions;
};

static shore_status attach_sub_object(void *context, const char *doid, json_t *report)
{
    const struct family *family = context;
    const char *key = strrchr(doid, '/') + 1;
    SHORE_AUTO_FREE char *name = name_decode(key);

    (void)report;
    if (json_object_get(family->exceptions, key) || key[0] == '.')
        return SHORE_OK;
    return name ? attach_subtable(family->parent, name, doid) : fail_memory();
}

static shore_status attach_exception(const struct place *parent, const char *key, json_t *exception)
{
    SHORE_AUTO_FREE char *name = name_decode(key);

    if (!name)
        return fail_memory();
    if (!json_is_string(exception))
        return json_is_null(exception) ? SHORE_OK : leave_out(parent, name, member_text(exception, SUBTABLE_ABSENT));

    SHORE_AUTO_FREE char *doid = survey_resolve(parent->doid, exception);
    return doid ? attach_subtable(parent, name, doid) : fail_memory();
}

static shore_status attach_subtables(const struct place *place, json_t *report)
{
    struct family family = {place, json_object_get(object_attribute(report, TABLE_DESCRIPTION), "subtables")};
    const char *key;
    json_t *exception;

    shore_status status =
        object_each_table(place->table.store, place->doid, place->options, report, attach_sub_object, &family);
    json_object_foreach(family.exceptions, key, exception) {
        if (status == SHORE_OK)
            status = attach_exception(place, key, exception);
    }
    return status;
}

static shore_status fill(struct place *place, json_t **report)
{
    const char *directory = place->table.directory;
    AUTO_GUARD guard = -1;

    shore_status status = guard_hold(directory, &guard);
    if (status == SHORE_OK)
        status = become_home(place, report);
    if (status == SHORE_OK)
        status = table_write_files(directory, json_object_get(object_attribute(*report, TABLE_DESCRIPTION), "files"));
    if (status == SHORE_OK)
        status = pointer_write(&place->table);
    return status == SHORE_OK ? attach_subtables(place, *report) : status;
}

static shore_status fill_new(struct place *place, json_t **report)
{
    SHORE_AUTO_FREE char *hidden = NULL;

    shore_status status = files_make_sibling(place->path, &hidden);
    if (status != SHORE_OK)
        return status;

    place->table.directory = hidden;
    status = fill(place, report);
    place->table.directory = NULL;
    if (status == SHORE_OK)
        status = files_rename_new(hidden, place->path);
    if (status != SHORE_OK)
        files_remove_tree(hidden);
    return status;
}

/* The real path of a directory of which only the parent need exist. The caller frees it. */
static shore_status resolve(const char *directory, char **path, bool *exists)
{
    *path = realpath(directory, NULL);
    *exists = *path;
    if (*exists)
        return SHORE_OK;
    if (errno != ENOENT || !*directory)
        return fail_errno(errno, "cannot resolve %s", directory);

    SHORE_AUTO_FREE char *head = strdup(directory);
    SHORE_AUTO_FREE char *tail = strdup(directory);
    SHORE_AUTO_FREE char *parent = head && tail ? realpath(dirname(head), NULL) : NULL;
    *path = parent ? join(parent, parent[1] ? "/" : "", basename(tail)) : NULL;
    return *path ? SHORE_OK : fail_errno(errno, "cannot create %s", directory);
}

shore_status attach_table(struct table *table, const char *url, const char *doid, json_t *options, attach_warning *warn)
{
    SHORE_AUTO_FREE char *path = NULL;
    json_auto_t *encoded_url = name_to_json(url);
    json_auto_t *report = NULL;
    bool exists = false;

    shore_status status = encoded_url ? resolve(table->directory, &path, &exists) : fail_memory();
    struct place place = {{path, table->store}, path, doid, encoded_url, options, warn};
    if (status == SHORE_OK)
        status = find_described(&place, &report);
    if (status == SHORE_OK && exists)
        status = check_directory(&place, report);
    if (status == SHORE_OK)
        status = exists ? fill(&place, &report) : fill_new(&place, &report);

    if (status == SHORE_OK) {
        pointer_release(table);
        table->pointer = json_incref(place.table.pointer);
    }
    pointer_release(&place.table);
    return status;
}
