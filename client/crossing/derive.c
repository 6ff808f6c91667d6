/* Has the source of a copy run the transforming steps, so that only their result is carried. */
#include "derive.h"

#include "../json_keys.h"
#include "../library.h"

/* The options that the source acts on. A partitioned target can do nothing with cells but keep them. */
static const char *const *spent_options(bool into)
{
    static const char *const usual[] = {"as_of", "level", "process", "slice", "where", NULL};
    static const char *const all[] = {"as_of", "level", "process", "slice", "where", "on_get", "on_put", NULL};

    return into ? all : usual;
}

static json_t *describe_work(const struct crossing *crossing, bool into, bool new_column)
{
    json_auto_t *options = json_pack("{s{ss sb sb}}", "for_carriage", "snapshot", CROSSING_SNAPSHOT, "store", into,
                                     "adopt", into && new_column);

    return copy_keys(options, crossing->options, spent_options(into)) == 0 ? json_incref(options) : NULL;
}

static shore_status leave_remainder(struct crossing *crossing, bool into, bool with_coordinates)
{
    json_t *options = crossing->options;
    json_t *storing = json_object_get(crossing->derived, "process");
    json_auto_t *more =
        json_pack("{s{sO sO} sO* sO*}", "provenance", "source", crossing->source, "steps",
                  json_object_get(options, "process"), "process", json_array_size(storing) > 0 ? storing : NULL,
                  "with_coordinates", with_coordinates ? json_true() : NULL);

    crossing->carrier.where = NULL;
    for (const char *const *key = spent_options(into); *key; key++)
        json_object_del(options, *key);
    return json_object_update_missing(options, more) == 0 ? SHORE_OK : fail_memory();
}

/* Rows that go into a column that is there take its labels. */
static bool makes_column(const struct crossing *crossing, const shore_ref *from)
{
    const shore_ref *to = &crossing->to;

    if (!from->column || crossing_is_whole(from, to))
        return from->column;
    return to->row == 0 && library_query(crossing->carrier.target, to->doid, to->column, NULL,
                                         json_pack("{ss}", "omit", "storage")) == SHORE_NOT_FOUND;
}

shore_status derive_result(struct crossing *crossing, shore_ref *from, bool into)
{
    if (json_array_size(json_object_get(crossing->options, "process")) == 0)
        return SHORE_OK;

    bool new_column = makes_column(crossing, from);
    shore_status status = library_transfer(shore_copy, crossing->carrier.source, from,
                                           &(shore_ref){crossing->to.doid, crossing->to.column, 0, SHORE_ALL_ROWS},
                                           describe_work(crossing, into, new_column));
    json_auto_t *reply = status == SHORE_OK ? library_reply() : NULL;
    if (!json_object_get(reply, "process"))
        return status == SHORE_OK && !reply ? fail_memory() : status;

    crossing->derived = json_incref(reply);
    crossing->overwrite &= crossing_is_whole(from, &crossing->to);
    *from = (shore_ref){from->doid, json_string_value(json_object_get(reply, "column")), 0,
                        new_column ? SHORE_ALL_ROWS : (uint64_t)json_integer_value(json_object_get(reply, "rows"))};
    return leave_remainder(crossing, into, new_column && !into);
}

/* If the snapshot cannot be dropped, it ends with the handle. */
void derive_end(struct crossing *crossing)
{
    if (crossing->derived)
        library_manage(crossing->carrier.source, "drop_snapshot", NULL, NULL,
                       json_pack("{ss sb}", "name", CROSSING_SNAPSHOT, "draft", true));
    json_decref(crossing->derived);
}
