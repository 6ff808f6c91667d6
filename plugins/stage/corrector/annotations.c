/* Checks what a put says about its column or object besides the cells: attributes, dimension names, provenance. */
#include "annotations.h"

#include "../../common/abridge.h"
#include "arguments.h"

/* Far below what parsers take, since a query repeats an attribute a few levels further in. */
enum {
    DEEPEST_ATTRIBUTE = 128,
    LARGEST_PROVENANCE_KIB = 16
};

static bool nests_deeper(json_t *value, int levels)
{
    size_t index;
    const char *key;
    json_t *item;

    if (levels == 0)
        return json_is_array(value) || json_is_object(value);
    json_array_foreach(value, index, item) {
        if (nests_deeper(item, levels - 1))
            return true;
    }
    json_object_foreach(value, key, item) {
        if (nests_deeper(item, levels - 1))
            return true;
    }
    return false;
}

static bool is_list_of_names(json_t *list, bool null_allowed)
{
    size_t index;
    json_t *name;

    json_array_foreach(list, index, name) {
        if (!json_is_string(name) && !(null_allowed && json_is_null(name)))
            return false;
    }
    return json_is_array(list);
}

/* Whether the value is lists of the layout's shape, from this axis on, of elements of its datatype. */
static bool has_type(shore_task *task, json_t *value, const shore_layout *layout, uint32_t axis)
{
    shore_element element;
    size_t index;
    json_t *item;

    if (axis == layout->ndim) {
        SHORE_SCRATCH(scratch, task);
        return task->core->parse_element(&scratch.arena, value, layout->datatype, &element) == SHORE_OK;
    }
    json_array_foreach(value, index, item) {
        if (!has_type(task, item, layout, axis + 1))
            return false;
    }
    return json_is_array(value) && json_array_size(value) == layout->shape[axis];
}

static shore_status check_type(shore_task *task, const char *key, json_t *type, json_t *value)
{
    const shore_host *host = task->host;
    shore_layout layout = {shore_datatype_named(json_string_value(json_object_get(type, "datatype")))};

    if (!value)
        return host->fail(SHORE_INVALID, "\"attribute_types\" has \"%s\", which \"attributes\" lacks", key);
    if (!layout.datatype || json_object_size(type) != 2)
        return host->fail(SHORE_INVALID, "\"attribute_types\" must give \"%s\" a \"datatype\" and a \"shape\"", key);

    shore_status status = read_shape(task, json_object_get(type, "shape"), "a shape in \"attribute_types\"", &layout);
    if (status == SHORE_OK && !has_type(task, value, &layout, 0))
        return host->fail(SHORE_INVALID, "the attribute \"%s\" is not the %s that \"attribute_types\" says", key,
                          shore_name_layout(&layout).text);
    return status;
}

shore_status check_annotations(shore_task *task)
{
    const shore_host *host = task->host;
    json_t *values = json_object_get(task->dictionary, "attributes");
    json_t *types = json_object_get(task->dictionary, "attribute_types");
    json_t *removed = json_object_get(task->dictionary, "remove_attributes");
    json_t *dimensions = json_object_get(task->dictionary, "dimensions");
    const char *key;
    json_t *type;

    if (values && !json_is_object(values))
        return host->fail(SHORE_INVALID, "the option \"attributes\" must be a JSON object");
    if (nests_deeper(values, DEEPEST_ATTRIBUTE + 1))
        return host->fail(SHORE_TOO_LARGE, "an attribute may be nested at most %d deep", DEEPEST_ATTRIBUTE);
    if (types && !json_is_object(types))
        return host->fail(SHORE_INVALID, "the option \"attribute_types\" must be a JSON object");
    if (removed && !is_list_of_names(removed, false))
        return host->fail(SHORE_INVALID, "the option \"remove_attributes\" must be a list of keys");
    if (dimensions && (!task->request->name.column || !is_list_of_names(dimensions, true)))
        return host->fail(SHORE_INVALID, "the option \"dimensions\" must be a list of names for the axes of a column");

    json_object_foreach(types, key, type) {
        shore_status status = check_type(task, key, type, json_object_get(values, key));
        if (status != SHORE_OK)
            return status;
    }
    return SHORE_OK;
}

shore_status check_provenance(shore_task *task)
{
    json_t *given = json_object_get(task->dictionary, "provenance");
    json_t *source = json_object_get(given, "source");
    json_t *steps = json_object_get(given, "steps");

    if (!given)
        return SHORE_OK;
    if (!json_is_object(given) || json_object_size(given) != (size_t)(source != NULL) + json_is_array(steps))
        return task->host->fail(SHORE_INVALID, "the option \"provenance\" must be a JSON object that has only a "
                                               "\"source\" and a list of \"steps\"");

    json_auto_t *recorded = shore_json_copy(given);
    if (!recorded || !abridge_steps(recorded))
        return shore_out_of_memory(task);
    if (nests_deeper(given, DEEPEST_ATTRIBUTE) ||
        json_dumpb(recorded, NULL, 0, JSON_COMPACT) > SHORE_KIB(LARGEST_PROVENANCE_KIB))
        return task->host->fail(SHORE_TOO_LARGE, "the option \"provenance\" may have %d KiB, nested at most %d deep",
                                LARGEST_PROVENANCE_KIB, DEEPEST_ATTRIBUTE);
    return SHORE_OK;
}
