/* Names and describes the drafts of an append. */
#include "parts.h"

#include <stdio.h>

#include "client/library.h"

char *parts_doid(const struct parts *parts, size_t part, const char *object)
{
    char *doid;

    return asprintf(&doid, "%s/part-%zu%s", parts->doid, part, object) < 0 ? NULL : doid;
}

char *parts_whole(const struct parts *parts, const char *object)
{
    char *doid;

    return asprintf(&doid, "%s/whole%s", parts->doid, object) < 0 ? NULL : doid;
}

shore_status parts_describe(const struct parts *parts, size_t part, const char *object, json_t **description)
{
    SHORE_AUTO_FREE char *doid = parts_doid(parts, part, object);

    if (!doid)
        return fail_memory();
    return library_query(parts->store, doid, NULL, description, json_pack("{sb ss}", "draft", true, "omit", "storage"));
}
