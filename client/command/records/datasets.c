/* Works out which datasets the columns of an object make in a file. */
#include "datasets.h"

#include <sys/param.h>

#include <shore/builtin/json.h>

#include "array/boxes.h"
#include "array/values.h"
#include "encode.h"
#include "origin.h"

struct measurement {
    const struct window *window;
    struct origin *origin;
};

static shore_status measure_box(void *context, const shore_box *box)
{
    const struct measurement *measurement = context;
    struct origin *origin = measurement->origin;
    AUTO_ELEMENTS elements = {0};

    shore_status status = window_get(measurement->window, box, NULL, box_text_limit(box), &elements);
    if (status == SHORE_OK) {
        size_t width = encode_width(origin->encoding, &elements);
        origin->width = MAX(origin->width, width);
    }
    return status;
}

static shore_status make_leaf(const struct window *window, struct origin *origin, json_t **leaf)
{
    if (origin->encoding == ENCODING_PADDED || origin->encoding == ENCODING_UCS4) {
        struct boxes boxes = {.whole = window_whole(window), .record_cost = TEXT_COST, .visit = measure_box};
        boxes.context = &(struct measurement){window, origin};
        shore_status status = boxes_visit(&boxes);
        if (status != SHORE_OK)
            return status;
    }

    uint32_t axes = window->box.rank - origin->rank;
    *leaf = encode_type(window->datatype, origin->encoding, origin->width);
    json_t *more = json_pack("{ss so sO*}", "column", window->column, "shape",
                             shore_shape_to_json(window->box.count + origin->rank, axes), "details", origin->details);
    return json_object_update_new(*leaf, more) == 0 ? SHORE_OK : fail_memory();
}

/* Until all its members are known, a compound is {"parts": {NAME: type}}. False if the place is taken. */
static bool insert_member(json_t *compound, json_t *member, size_t depth, json_t *leaf)
{
    const char *name = json_string_value(json_array_get(member, depth));
    json_t *parts = json_object_get(compound, "parts");

    if (depth + 1 == json_array_size(member))
        return !json_object_get(parts, name) && json_object_set(parts, name, leaf) == 0;
    if (!json_object_get(parts, name))
        json_object_set_new(parts, name, json_pack("{s{}}", "parts"));
    return parts && insert_member(json_object_get(parts, name), member, depth + 1, leaf);
}

static json_t *finish_type(json_t *type)
{
    const char *name;
    json_t *part;

    if (!json_object_get(type, "parts"))
        return json_incref(type);

    json_auto_t *compound = json_pack("{s[] si}", "members", "width", 0);
    json_object_foreach(json_object_get(type, "parts"), name, part) {
        if (!shore_type_append(compound, name, finish_type(part)))
            return NULL;
    }
    return json_incref(compound);
}

static json_t *metadata_of(json_t *column, uint32_t rank)
{
    json_t *metadata =
        json_pack("{so* so* so*}", "attributes", shore_json_copy(json_object_get(column, "attributes")),
                  "attribute_types", shore_json_copy(json_object_get(column, "attribute_types")), "dimensions",
                  rank > 0 ? shore_json_copy(json_object_get(column, "dimensions")) : NULL);

    json_object_del(json_object_get(metadata, "attributes"), ORIGIN_ATTRIBUTE);
    while (json_array_remove(json_object_get(metadata, "dimensions"), rank) == 0)
        continue;
    return metadata;
}

static bool are_alike(const shore_dataset *one, const shore_dataset *other)
{
    return strcmp(one->name, other->name) == 0 && one->is_null == other->is_null && one->rank == other->rank &&
           memcmp(one->shape, other->shape, sizeof one->shape) == 0;
}

/* Makes the last dataset a member of an earlier one, if there is one that it fits. */
static bool join_earlier(struct datasets *datasets, json_t *member, json_t *leaf)
{
    shore_dataset *last = &datasets->all[datasets->count - 1];

    for (shore_dataset *dataset = datasets->all; dataset < last; dataset++) {
        if (are_alike(dataset, last) && insert_member(dataset->type, member, 0, leaf)) {
            json_object_update_missing(json_object_get(dataset->metadata, "attributes"),
                                       json_object_get(last->metadata, "attributes"));
            json_object_update_missing(json_object_get(dataset->metadata, "attribute_types"),
                                       json_object_get(last->metadata, "attribute_types"));
            return true;
        }
    }
    return false;
}

static void drop_last(struct datasets *datasets)
{
    shore_dataset *last = &datasets->all[--datasets->count];

    free((char *)last->name);
    json_decref(last->type);
    json_decref(last->metadata);
}

static shore_status add_column(struct datasets *datasets, json_t *column, const struct window *window, bool fixed_width)
{
    json_t *attribute = origin_in(column);
    struct origin origin = origin_read(attribute, window, fixed_width);
    json_auto_t *leaf = NULL;

    shore_status status = make_leaf(window, &origin, &leaf);
    if (status != SHORE_OK)
        return status;

    shore_dataset *dataset = &datasets->all[datasets->count++];
    *dataset = (shore_dataset){
        .name = strndup(window->column, origin.name_length),
        .type = origin.member ? json_pack("{s{}}", "parts") : json_incref(leaf),
        .is_null = origin.is_null,
        .rank = origin.is_scalar || origin.is_null ? 0 : origin.rank,
    };
    memcpy(dataset->shape, window->box.count, dataset->rank * sizeof *dataset->shape);
    dataset->metadata = metadata_of(column, dataset->rank);
    if (!dataset->name || !dataset->metadata ||
        (origin.member && !insert_member(dataset->type, origin.member, 0, leaf)))
        return fail_memory();

    if (origin.member && join_earlier(datasets, origin.member, leaf))
        drop_last(datasets);
    return SHORE_OK;
}

shore_status datasets_plan(struct datasets *datasets, json_t *columns, bool fixed_width, column_function *window_of,
                           const void *context)
{
    const char *name;
    json_t *column;

    datasets->all = calloc(json_object_size(columns) + 1, sizeof *datasets->all);
    if (!datasets->all)
        return fail_memory();

    json_object_foreach(columns, name, column) {
        struct window window = window_of(context, name);
        shore_status status = add_column(datasets, column, &window, fixed_width);
        if (status != SHORE_OK)
            return status;
    }

    for (size_t i = 0; i < datasets->count; i++) {
        json_auto_t *unfinished = datasets->all[i].type;
        datasets->all[i].type = finish_type(unfinished);
        if (!datasets->all[i].type)
            return fail_memory();
    }
    return SHORE_OK;
}

void datasets_clear(struct datasets *datasets)
{
    while (datasets->count > 0)
        drop_last(datasets);
    free(datasets->all);
    datasets->all = NULL;
}
