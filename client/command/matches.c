/* Finds the objects whose doids match a shell pattern. It looks only into those that can lead to one. */
#include "matches.h"

#include <fnmatch.h>
#include <locale.h>

#include "client/library.h"
#include "flags.h"
#include "join.h"

struct search {
    const struct invocation *invocation;
    const char *column;
    json_t *found;
    json_t *seen; /* each doid with the rest of the pattern, since several `**` lead there in many ways */
};

static shore_status match(const struct search *search, const char *doid, const char *pattern);

static shore_status match_children(const struct search *search, const char *doid, json_t *object, const char *part,
                                   const char *rest)
{
    shore_status status = SHORE_OK;
    size_t index;
    json_t *name;

    json_array_foreach(json_object_get(object, "objects"), index, name) {
        if (status != SHORE_OK || fnmatch(part, json_string_value(name), 0) != 0)
            continue;

        SHORE_AUTO_FREE char *child = join(doid ? doid : "", doid ? "/" : "", json_string_value(name));
        status = child ? match(search, child, rest) : fail_memory();
    }
    return status;
}

/* `pattern` is what remains for the parts below the doid. */
static shore_status match(const struct search *search, const char *doid, const char *pattern)
{
    size_t length = strcspn(pattern, "/");
    const char *rest = pattern + length + strspn(pattern + length, "/");
    SHORE_AUTO_FREE char *part = strndup(pattern, length);
    SHORE_AUTO_FREE char *key = join(doid ? doid : "", "//", pattern);
    json_auto_t *options = PICK_FLAGS(search->invocation, "as_of");
    json_auto_t *object = NULL;

    if (json_object_get(search->seen, key))
        return SHORE_OK;
    if (!part || json_object_set_new_nocheck(search->seen, key, json_true()) != 0 ||
        json_object_set_new(options, "omit", json_string(*pattern ? "columns" : "storage")) != 0)
        return fail_memory();

    shore_status status = library_query(search->invocation->store, doid, NULL, &object, json_incref(options));
    if (status != SHORE_OK)
        return status == SHORE_NOT_FOUND && doid ? SHORE_OK : status;
    if (json_array_size(json_object_get(object, "unreachable")) > 0)
        return fail(SHORE_UNREACHABLE, "the objects of %s cannot be listed, since it cannot be reached",
                    json_string_value(json_array_get(json_object_get(object, "unreachable"), 0)));

    json_t *has_column = json_boolean(json_object_get(json_object_get(object, "columns"), search->column));
    if (!*pattern)
        return doid && json_object_set(search->found, doid, has_column) != 0 ? fail_memory() : SHORE_OK;
    if (strcmp(part, "**") != 0)
        return match_children(search, doid, object, part, rest);

    status = match(search, doid, rest);
    return status == SHORE_OK ? match_children(search, doid, object, "*", pattern) : status;
}

/* Names are UTF-8, in which `?` must match more than a byte. */
shore_status matches_find(const struct invocation *invocation, const char *pattern, const char *column, json_t *found)
{
    json_auto_t *seen = json_object();
    locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    locale_t earlier = uselocale(utf8);

    shore_status status = match(&(struct search){invocation, column, found, seen}, NULL, pattern);
    uselocale(earlier);
    if (utf8)
        freelocale(utf8);
    return status;
}
