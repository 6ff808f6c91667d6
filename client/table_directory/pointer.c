/* The file by which a directory names its object, and the store that it leads to. */
#include "pointer.h"

#include <errno.h>

#include "client/address.h"
#include "client/file_names.h"
#include "client/join.h"
#include "client/library.h"
#include "contents.h"
#include "identity.h"
#include "members.h"

static bool is_complete(json_t *pointer)
{
    json_t *version = json_object_get(pointer, "version");
    json_t *options = json_object_get(pointer, "options");

    return member_integer(pointer, "format") > 0 && *member_text(pointer, "url") && *member_text(pointer, "doid") &&
           *member_text(pointer, "id") && *member_text(pointer, "home") && json_is_integer(version) &&
           json_integer_value(version) >= 0 && json_integer_value(version) < INT64_MAX &&
           (!options || json_is_object(options));
}

shore_status table_read_pointer(const char *directory, json_t **pointer)
{
    SHORE_AUTO_FREE char *text = NULL;
    size_t size = 0;

    shore_status status = contents_read(directory, TABLE_POINTER, &text, &size);
    if (status != SHORE_OK)
        return status;

    json_auto_t *content = json_loadb(text, size, 0, NULL);
    if (member_integer(content, "format") > TABLE_FORMAT)
        return fail(SHORE_TOO_NEW,
                    "%s/" TABLE_POINTER " has format %lld, but this SHORE reads up to format %d; upgrade SHORE",
                    directory, member_integer(content, "format"), TABLE_FORMAT);
    if (!is_complete(content))
        return fail(SHORE_DAMAGED, "%s/" TABLE_POINTER " is %s; `shore attach DOID %s` writes it anew", directory,
                    size > 0 ? "damaged" : "empty, as after a power loss", directory);
    *pointer = json_incref(content);
    return SHORE_OK;
}

static shore_status adopt(struct table *table, json_t *pointer)
{
    if (!pointer)
        return fail(SHORE_INVALID, "a doid is not UTF-8, or memory ran out");
    json_decref(table->pointer);
    table->pointer = pointer;
    return SHORE_OK;
}

shore_status pointer_make(struct table *table, json_t *url, const char *doid, const char *id, json_int_t version,
                          json_t *options)
{
    struct identity home;

    shore_status status = identity_read(table->directory, &home);
    if (status != SHORE_OK)
        return status;
    return adopt(table, json_pack("{si sO ss ss sI ss sO*}", "format", TABLE_FORMAT, "url", url, "doid", doid, "id", id,
                                  "version", version, "home", home.text, "options", options));
}

shore_status pointer_set(struct table *table, const char *key, json_t *value)
{
    json_auto_t *pointer = shore_json_copy(table->pointer);

    return json_object_set_new(pointer, key, value) == 0 ? adopt(table, json_incref(pointer)) : fail_memory();
}

shore_status pointer_write(const struct table *table)
{
    SHORE_AUTO_FREE char *text = shore_json_text(table->pointer, 0);
    SHORE_AUTO_FREE char *line = text ? join(text, "", "\n") : NULL;

    return line ? contents_replace(table->directory, TABLE_POINTER, line, strlen(line)) : fail_memory();
}

shore_status pointer_refresh(struct table *table, bool *changed)
{
    json_auto_t *fresh = NULL;

    shore_status status = table_read_pointer(table->directory, &fresh);
    if (status != SHORE_OK)
        return status;
    if (!pointer_agrees(fresh, table->pointer, "url") || json_object_get(fresh, "options"))
        return fail(SHORE_CHANGED, "the table %s was replaced while it was open", table->directory);

    bool differs = !json_equal(fresh, table->pointer);
    if (changed)
        *changed = differs;
    return differs ? adopt(table, json_incref(fresh)) : SHORE_OK;
}

shore_status pointer_url(json_t *pointer, char **url)
{
    *url = name_decode(member_text(pointer, "url"));
    if (!*url)
        return fail_memory();
    return library_require_store(*url,
                                 "if it was moved, `shore --url URL attach DOID DIRECTORY` leads the table to it");
}

shore_status table_open_store(json_t *pointer, shore_t **store)
{
    SHORE_AUTO_FREE char *url = NULL;

    shore_status status = pointer_url(pointer, &url);
    return status == SHORE_OK ? library_connect(store, url, json_object()) : status;
}

shore_status table_absolute_url(const char *url, char **absolute)
{
    struct address address = {0};

    shore_status status = address_read(&address, url, NULL);
    if (status == SHORE_OK) {
        *absolute = address.remote ? strdup(address.url) : realpath(address.url, NULL);
        if (!*absolute)
            status = fail_errno(errno, "cannot find the store %s", address.url);
    }
    address_clear(&address);
    return status;
}
