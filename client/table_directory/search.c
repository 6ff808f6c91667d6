/* Searches file systems for the directories of tables. */
#include "search.h"

#include <dirent.h>
#include <errno.h>

#include "client/files.h"
#include "client/join.h"
#include "core/error.h"
#include "homes.h"
#include "mounts.h"

struct search {
    struct findings *findings;
    json_t *mounts;
    bool crosses_mounts;
};

static shore_status note_unread(const struct search *search, const char *path)
{
    return json_array_append_new(search->findings->unread, error_to_json(path)) == 0 ? SHORE_OK : fail_memory();
}

static shore_status note_pointer(const struct search *search, struct table *table)
{
    json_t *pointers = search->findings->pointers;

    if (!home_wrote_pointer(table))
        json_object_del(table->pointer, "home");
    if (!json_object_get(pointers, pointer_id(table)))
        json_object_set_new(pointers, pointer_id(table), json_array());
    return json_array_append(json_object_get(pointers, pointer_id(table)), table->pointer) == 0 ? SHORE_OK
                                                                                                : fail_memory();
}

static shore_status note_table(const struct search *search, const char *directory)
{
    AUTO_TABLE table = {directory};
    struct identity identity;

    shore_status status = table_read_pointer(directory, &table.pointer);
    if (status == SHORE_OK)
        return pointer_options(&table) ? SHORE_OK : note_pointer(search, &table);
    if (status == SHORE_DENIED)
        status = note_unread(search, directory);
    if (status != SHORE_OK && status != SHORE_NOT_FOUND && status != SHORE_DAMAGED && status != SHORE_TOO_NEW)
        return status;

    if (identity_read(directory, &identity) != SHORE_OK)
        return SHORE_OK;
    return json_object_set(search->findings->nameless, identity.text, json_true()) == 0 ? SHORE_OK : fail_memory();
}

/* Adds the paths of its subdirectories to `pending`. Returns an errno. */
static int read_directory(const char *directory, json_t *pending, bool *is_table)
{
    DIR *stream = opendir(directory);
    if (!stream)
        return errno;

    const struct dirent *entry;
    for (errno = 0; (entry = readdir(stream)); errno = 0) {
        const char *name = entry->d_name;
        if (files_entry_type(stream, entry) != DT_DIR) {
            *is_table |= strcmp(name, TABLE_POINTER) == 0 || strcmp(name, TABLE_GUARD) == 0;
        } else if (strcmp(name, ".") != 0 && strcmp(name, "..") != 0) {
            SHORE_AUTO_FREE char *path = join(directory, directory[1] ? "/" : "", name);
            if (json_array_append_new(pending, json_string_nocheck(path)) != 0)
                break;
        }
    }
    int number = entry ? ENOMEM : errno;
    closedir(stream);
    return number;
}

/* Any other trouble ends the search, since the directory may hold the only pointer to a table. */
static shore_status visit(const struct search *search, const char *directory, json_t *pending)
{
    bool is_table = false;

    int number = read_directory(directory, pending, &is_table);
    if (number == EACCES || number == EPERM || number == ENAMETOOLONG)
        return note_unread(search, directory);
    if (number && number != ENOENT && number != ENOTDIR)
        return fail_errno(number, "cannot search %s", directory);
    return is_table ? note_table(search, directory) : SHORE_OK;
}

static shore_status walk(const struct search *search, const char *top)
{
    json_auto_t *pending = json_array();

    shore_status status = pending ? visit(search, top, pending) : fail_memory();
    while (status == SHORE_OK && json_array_size(pending) > 0) {
        size_t last = json_array_size(pending) - 1;
        json_auto_t *next = json_incref(json_array_get(pending, last));
        enum mount_kind kind = mount_kind_at(search->mounts, json_string_value(next));

        json_array_remove(pending, last);
        if (kind == MOUNT_NONE || (search->crosses_mounts && kind != MOUNT_VIRTUAL))
            status = visit(search, json_string_value(next), pending);
    }
    return status;
}

static shore_status start(struct findings *findings, json_t **mounts)
{
    *findings = (struct findings){json_object(), json_object(), json_array()};
    return findings->pointers && findings->nameless && findings->unread ? mounts_read(mounts) : fail_memory();
}

shore_status search_directories(struct findings *findings, char *const *directories)
{
    json_auto_t *mounts = NULL;

    shore_status status = start(findings, &mounts);
    for (; status == SHORE_OK && *directories; directories++) {
        /* The slash makes it fail for a file. */
        SHORE_AUTO_FREE char *named = **directories ? join(*directories, "/", "") : strdup("");
        SHORE_AUTO_FREE char *top = named ? realpath(named, NULL) : NULL;

        status = top ? walk(&(struct search){findings, mounts, true}, top)
                     : fail_errno(errno, "cannot search %s", *directories);
    }
    return status;
}

shore_status search_file_systems(struct findings *findings, json_t *paths)
{
    json_auto_t *mounts = NULL;
    const char *point;
    size_t index;
    json_t *value;

    shore_status status = start(findings, &mounts);
    json_array_foreach(paths, index, value) {
        point = mount_holding(mounts, json_string_value(value));
        if (mount_kind_at(mounts, point) == MOUNT_REMOTE)
            json_integer_set(json_object_get(mounts, point), MOUNT_LOCAL);
    }
    json_object_foreach(mounts, point, value) {
        if (status == SHORE_OK && json_integer_value(value) == MOUNT_LOCAL)
            status = walk(&(struct search){findings, mounts, false}, point);
    }
    return status;
}

void findings_clear(struct findings *findings)
{
    json_decrefp(&findings->pointers);
    json_decrefp(&findings->nameless);
    json_decrefp(&findings->unread);
}
