/* Saves all that is needed to rebuild a table's directory. */
#include "core/error.h"
#include "object.h"
#include "survey.h"

/* Adds the caller's options. Where both have an object, such as `attributes`, it gets the keys of both. */
static bool add_options(json_t *put, json_t *options)
{
    const char *key;
    json_t *value;

    json_object_foreach(options, key, value) {
        json_t *own = json_object_get(put, key);
        if ((own ? json_object_update_missing(own, value) : json_object_set(put, key, value)) != 0)
            return false;
    }
    return true;
}

shore_status table_describe(struct table *table, json_int_t revision, json_t *files, json_t *managers, json_t *options)
{
    json_auto_t *all_files = shore_json_copy(files);
    json_auto_t *subtables = NULL;

    shore_status status = all_files ? survey_take(table, NULL, all_files, &subtables) : fail_memory();
    if (status != SHORE_OK)
        return status;

    json_auto_t *put =
        json_pack("{s{sI s{sO sO sO?}} s{sI s{sO ss}}}", "attributes", TABLE_REVISION, revision + 1, TABLE_DESCRIPTION,
                  "files", all_files, "subtables", subtables, "managers", managers, "expect", TABLE_REVISION, revision,
                  TABLE_MARK, "format", json_object_get(table->pointer, "format"), "id", pointer_id(table));
    return put && add_options(put, options) ? object_put(table, json_incref(put)) : fail_memory();
}
