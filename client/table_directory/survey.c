/* Finds out what the subdirectories of a table hold. */
#include "survey.h"

#include <dirent.h>

#include "claim.h"
#include "client/file_names.h"
#include "client/files.h"
#include "client/join.h"
#include "contents.h"
#include "core/error.h"
#include "homes.h"
#include "members.h"

#define STOCK_LOCK "table.lock"

struct survey {
    const struct table *table;
    const char *abandoned;
    json_t *files;
    json_t *subtables; /* starts with null for every sub-object */
};

/* A `key` is an encoded path from the table's directory. This takes over `value`. */
static shore_status note(const struct survey *survey, const char *key, json_t *value)
{
    return json_object_set_new(survey->subtables, key, value) == 0 ? SHORE_OK : fail_memory();
}

static shore_status note_absent(const struct survey *survey, const char *key, const char *reason)
{
    return note(survey, key, json_pack("{so}", SUBTABLE_ABSENT, error_to_json(reason)));
}

/* "/NAME" if the subtable's object is below the table's, which no doid can be mistaken for. */
static const char *link_to(const struct survey *survey, const struct table *subtable)
{
    const char *doid = pointer_doid(subtable);
    const char *top = pointer_doid(survey->table);

    return doid_is_below(doid, top) ? doid + strlen(top) : doid;
}

static bool is_sub_object_of_its_name(const struct survey *survey, const char *key, const struct table *subtable)
{
    const char *link = link_to(survey, subtable);

    return link[0] == '/' && strcmp(link + 1, key) == 0 && !strchr(key, '/');
}

/* Such a subtable fails by name when it is opened, which is no reason for its parent to fail. */
static bool is_own_trouble(shore_status status)
{
    return status == SHORE_NOT_FOUND || status == SHORE_DAMAGED || status == SHORE_TOO_NEW || status == SHORE_DENIED;
}

static shore_status visit_subtable(const struct survey *survey, const char *key, struct table *subtable)
{
    const struct table *table = survey->table;

    if (!pointer_agrees(subtable->pointer, table->pointer, "url"))
        return note_absent(survey, key, "it is in another store");

    bool is_settled = is_sub_object_of_its_name(survey, key, subtable) && json_object_get(survey->subtables, key) &&
                      home_wrote_pointer(subtable);
    if (!is_settled && !pointer_options(table) && !pointer_options(subtable)) {
        shore_status status = claim_below(subtable, strchr(key, '/') ? NULL : table, survey->abandoned);
        if (status != SHORE_OK)
            return status;
        if (pointer_options(subtable))
            return note_absent(survey, key, "it is a copy that may not be written");
    }

    if (!is_sub_object_of_its_name(survey, key, subtable))
        return note(survey, key, json_string(link_to(survey, subtable)));
    json_object_del(survey->subtables, key);
    return SHORE_OK;
}

static shore_status add_file(const struct survey *survey, const char *key, const char *directory, const char *name)
{
    SHORE_AUTO_FREE char *bytes = NULL;
    size_t size = 0;

    if (!survey->files || strcmp(name, STOCK_LOCK) == 0 || strcmp(name, TABLE_GUARD) == 0)
        return SHORE_OK;
    shore_status status = contents_read(directory, name, &bytes, &size);
    if (status != SHORE_OK)
        return status == SHORE_NOT_FOUND ? SHORE_OK : status;
    return json_object_set_new(survey->files, key, table_encode(bytes, size)) == 0 ? SHORE_OK : fail_memory();
}

static shore_status visit_directory(const struct survey *survey, const char *key, const char *directory);

/* `prefix` is NULL for the table's own directory, whose files are the caller's business. */
static shore_status visit_entries(const struct survey *survey, const char *prefix, const char *directory,
                                  json_t *entries)
{
    const char *encoded;
    json_t *type;

    json_object_foreach(entries, encoded, type) {
        SHORE_AUTO_FREE char *name = name_decode(encoded);
        SHORE_AUTO_FREE char *path = name ? join(directory, "/", name) : NULL;
        SHORE_AUTO_FREE char *key = prefix ? join(prefix, "/", encoded) : strdup(encoded);
        shore_status status = SHORE_OK;

        if (!path || !key)
            return fail_memory();
        if (json_integer_value(type) == DT_DIR)
            status = visit_directory(survey, key, path);
        else if (json_integer_value(type) == DT_LNK && files_exist(path, TABLE_DAT))
            status = note_absent(survey, key, "it is a symbolic link");
        else if (json_integer_value(type) == DT_REG && prefix)
            status = add_file(survey, key, directory, name);
        if (status != SHORE_OK)
            return status;
    }
    return SHORE_OK;
}

static shore_status visit_stock(const struct survey *survey, const char *key, const char *directory)
{
    json_auto_t *entries = NULL;

    shore_status status = files_list(directory, &entries);
    if (status != SHORE_OK)
        return status;
    return contents_hold_stock_data(entries) ? note_absent(survey, key, "it is on stock storage")
                                             : visit_entries(survey, key, directory, entries);
}

static shore_status visit_directory(const struct survey *survey, const char *key, const char *directory)
{
    AUTO_TABLE subtable = {directory, survey->table->store};

    shore_status status = table_read_pointer(directory, &subtable.pointer);
    if (status == SHORE_NOT_FOUND)
        status = files_exist(directory, TABLE_DAT) ? visit_stock(survey, key, directory) : SHORE_OK;
    else if (status == SHORE_OK)
        status = visit_subtable(survey, key, &subtable);
    return is_own_trouble(status) ? note_absent(survey, key, error_message()) : status;
}

static shore_status note_sub_objects(const struct survey *survey)
{
    const struct table *table = survey->table;
    json_auto_t *report = NULL;
    size_t index;
    json_t *name;

    shore_status status = object_find(table->store, pointer_doid(table), pointer_options(table), &report);
    json_array_foreach(json_object_get(report, "objects"), index, name) {
        if (status == SHORE_OK)
            status = note(survey, json_string_value(name), json_null());
    }
    return status;
}

shore_status survey_take(const struct table *table, const char *abandoned, json_t *files, json_t **subtables)
{
    const struct survey survey = {table, abandoned, files, json_object()};
    json_auto_t *entries = NULL;

    *subtables = survey.subtables;
    shore_status status = *subtables ? note_sub_objects(&survey) : fail_memory();
    if (status == SHORE_OK)
        status = files_list(table->directory, &entries);
    return status == SHORE_OK ? visit_entries(&survey, NULL, table->directory, entries) : status;
}

shore_status survey_save(const struct table *table, const char *abandoned, json_t *report)
{
    json_t *description = object_attribute(report, TABLE_DESCRIPTION);
    json_auto_t *updated = shore_json_copy(description);
    json_auto_t *subtables = NULL;

    shore_status status = survey_take(table, abandoned, NULL, &subtables);
    if (status != SHORE_OK || !description || json_equal(subtables, json_object_get(description, "subtables")))
        return status;
    if (json_object_set(updated, "subtables", subtables) != 0)
        return fail_memory();
    return object_put(table, json_pack("{s{sO} s{sO?}}", "attributes", TABLE_DESCRIPTION, updated, "expect",
                                       TABLE_REVISION, object_attribute(report, TABLE_REVISION)));
}

bool survey_misses(const struct table *parent, json_t *report, const struct table *subtable)
{
    const struct survey survey = {parent};
    json_t *description = object_attribute(report, TABLE_DESCRIPTION);
    SHORE_AUTO_FREE char *path = realpath(subtable->directory, NULL);
    SHORE_AUTO_FREE char *key = path ? name_encode(strrchr(path, '/') + 1) : NULL;

    if (!description || !key)
        return false;
    json_t *subtables = json_object_get(description, "subtables");
    return is_sub_object_of_its_name(&survey, key, subtable)
               ? json_object_get(subtables, key) != NULL
               : strcmp(member_text(subtables, key), link_to(&survey, subtable)) != 0;
}

char *survey_resolve(const char *doid, json_t *link)
{
    const char *text = json_string_value(link);

    return join(text[0] == '/' ? doid : "", "", text);
}
