/* Tells a table's homes from its copies, and keeps the object's record of them. */
#include "homes.h"

#include <errno.h>
#include <sys/param.h>
#include <sys/utsname.h>

#include "client/file_names.h"
#include "client/files.h"
#include "core/error.h"
#include "members.h"

bool home_wrote_pointer(const struct table *table)
{
    return identity_matches(table->directory, member_text(table->pointer, "home"));
}

/* A pointer with a version below the recorded one came from a backup that was restored over the directory. */
json_t *home_find(const struct table *table, json_t *report)
{
    json_t *home = json_object_get(object_attribute(report, TABLE_HOMES), member_text(table->pointer, "home"));

    bool is_home = home && object_matches(report, table) && pointer_version(table) >= member_integer(home, "version");
    return is_home && home_wrote_pointer(table) ? home : NULL;
}

bool home_is_in_place(const char *identity, json_t *home)
{
    SHORE_AUTO_FREE char *path = name_decode(member_text(home, "path"));

    return path && identity_matches(path, identity);
}

static json_t *this_host(void)
{
    struct utsname system;

    return name_to_json(uname(&system) == 0 ? system.nodename : "");
}

bool home_is_local(json_t *home)
{
    json_auto_t *host = this_host();

    return json_equal(host, json_object_get(home, "host"));
}

/* A guard without a pointer is a table that is being created, or that has lost its pointer. The pointer of another
 * directory is about to be replaced by a fork. */
static bool may_name(const char *path, const char *doid, json_t *report)
{
    AUTO_TABLE table = {path};

    shore_status status = table_read_pointer(path, &table.pointer);
    if (status != SHORE_OK)
        return status != SHORE_NOT_FOUND || files_exist(path, TABLE_GUARD);
    return !home_wrote_pointer(&table) || (strcmp(pointer_doid(&table), doid) == 0 && home_find(&table, report));
}

static bool may_remain(const char *identity, json_t *home, const char *doid, json_t *report)
{
    SHORE_AUTO_FREE char *path = name_decode(member_text(home, "path"));
    struct identity found;

    shore_status status = path ? identity_read(path, &found) : SHORE_NO_MEMORY;
    if (status == SHORE_OK && strcmp(found.text, identity) == 0)
        return may_name(path, doid, report);
    return (status != SHORE_OK && status != SHORE_NOT_FOUND) || !home_is_local(home);
}

bool home_may_remain(const char *doid, json_t *report, const char *ignored)
{
    const char *identity;
    json_t *home;

    json_object_foreach(object_attribute(report, TABLE_HOMES), identity, home) {
        if (strcmp(identity, ignored) != 0 && may_remain(identity, home, doid, report))
            return true;
    }
    return false;
}

/* Adds the table's directory to `homes`, under `path` if that is where it will be, or else NULL. */
static shore_status enter(json_t *homes, const struct table *table, const char *path, json_int_t version)
{
    SHORE_AUTO_FREE char *real = path ? strdup(path) : realpath(table->directory, NULL);
    if (!real)
        return fail_errno(errno, "cannot resolve %s", table->directory);

    json_t *home = json_pack("{so so sI}", "host", this_host(), "path", name_to_json(real), "version", version);
    return json_object_set_new(homes, member_text(table->pointer, "home"), home) == 0 ? SHORE_OK : fail_memory();
}

shore_status home_record(const struct table *table, json_t *report, const char *path, json_int_t version)
{
    json_t *recorded = object_attribute(report, TABLE_HOMES);
    json_auto_t *homes = json_is_object(recorded) ? shore_json_copy(recorded) : json_object();

    shore_status status = enter(homes, table, path, version);
    if (status != SHORE_OK)
        return status;
    return object_put(table, json_pack("{s{sO sI} so}", "attributes", TABLE_HOMES, homes, TABLE_VERSION,
                                       MAX(version, object_version(report)), "expect", object_unchanged(report)));
}

shore_status home_record_first(const struct table *table, json_t *former)
{
    json_auto_t *homes = json_object();
    json_auto_t *epoch = table_new_id();

    if (!epoch)
        return SHORE_IO;
    shore_status status = pointer_options(table) ? SHORE_OK : enter(homes, table, NULL, pointer_version(table));
    if (status != SHORE_OK)
        return status;

    return object_put(table, json_pack("{s{s{si ss} sI sO sO sI} s[s] so}", "attributes", TABLE_MARK, "format",
                                       TABLE_FORMAT, "id", pointer_id(table), TABLE_VERSION, pointer_version(table),
                                       TABLE_HOMES, homes, TABLE_EPOCH, epoch, TABLE_REVISION,
                                       json_integer_value(object_attribute(former, TABLE_REVISION)),
                                       "remove_attributes", TABLE_APPENDER, "expect", object_unchanged(former)));
}
